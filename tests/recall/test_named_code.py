BERTHS = "def next_berth(queue):\n    return queue[{}]\n\n\ndef fare(miles):\n    return miles * {}\n"
TIDE = "Take from the far end\n\nShallow moorings come first in the list and dry out at low tide."
TAX = "Raise the multiplier\n\nThe harbour levy went up in spring."


def test_a_report_that_names_a_function_and_its_file_gets_the_message_that_wrote_it(memory, repo):
    for message, values in (("Start", (0, 2)), (TIDE, (-1, 2)), (TAX, (-1, 3))):
        repo.commit(message, {"port/quay.py": BERTHS.format(*values)})
    memory.ingest()

    def reasons(report):
        return [each for each in memory.recall(report).items if each.reason.startswith("wrote the code")]

    (tide,) = reasons("next_berth in port/quay.py picks the wrong one, please fix")
    assert "dry out at low tide" in tide.text
    (tax,) = reasons("Why is fare in quay.py so high?")
    assert "harbour levy" in tax.text
    memory.forget(tide.id)
    assert "low tide" not in memory.recall("next_berth in port/quay.py picks the wrong one").text
