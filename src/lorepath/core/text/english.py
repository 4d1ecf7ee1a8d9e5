"""The little that the analyser knows about English beyond stemming."""

STOP_WORDS = frozenset(
    """a about above after again all also am an and any are aren as at be because been before being below between
    both but by can cannot could couldn d did didn do does doesn doing don down during each either else ever few
    for from further had has hasn have haven having he her here hers herself him himself his how i if in into is
    isn it its itself just let ll m may me might mine more most much must my myself no nor not of off on once only
    onto or other our ours ourselves out over own please re s same shall she should shouldn so some such t than
    that the their theirs them themselves then there these they this those through to too under until up upon us
    ve very was wasn we were weren what when where whether which while who whom whose why will with within
    would wouldn yet you your yours yourself""".split()  # noqa: SIM905
)

# Words that frame a request or a question without naming its subject. They count for less in a query.
FRAMING_WORDS = frozenset(
    """add allow anything change choose come create decide fix get give go help implement instead keep kind know
    like likely look make many mention need new ok okay one put rather really remember remind say see something
    sort take tell thing think try type update use want way work write""".split()  # noqa: SIM905
)

# Words with which people assent, thank and hesitate.
ASSENT_WORDS = frozenset(
    """actually agreed ahead alright already amazing anyway approve approved awesome bye carry cheers continue cool
    correct done exactly excellent fine good great hello hey hi hmm lets lgtm maybe nevermind nice nope now oh ok okay
    oops perfect proceed ready really resume right sense sorry sound sounds still sure thank thanks thx wait well
    whatever wrong yeah yep yes yup""".split()  # noqa: SIM905
)

# Words with which people steer a session: those, and the routine steps that end every task.
CHAT_WORDS = ASSENT_WORDS | frozenset(
    """accept apply back begin best better branch check checkout clean commit confirm every everything fail finish
    first git idea kick last later latest leave left lot main master mean merge mind move never next nothing open
    option plan pr pull push redo repeat rerun rest revert run save second ship start step stop stuff test time
    undo""".split()  # noqa: SIM905
)

# Forms that a suffix stemmer cannot relate. Those with a common second meaning (left, found, saw) are included
# only where the verb is by far the usual reading.
_IRREGULAR = """become became; begin began begun; break broke broken; bring brought; build built; buy bought;
    catch caught; child children; choose chose chosen; come came; deal dealt; draw drew drawn; drink drank;
    drive drove driven; eat ate eaten; fall fell fallen; feed fed; feel felt; fight fought; find found;
    fly flew flown; foot feet; forget forgot forgotten; freeze froze frozen; get got gotten; give gave given;
    go went gone goes; grow grew grown; hang hung; hear heard; hide hid hidden; hold held; index indices;
    keep kept; know knew known; learn learnt; lose lost; make made; man men; mean meant; meet met; mouse mice;
    override overrode overridden; pay paid; rebuild rebuilt; rewrite rewrote rewritten; ride rode ridden; run ran;
    say said; see saw seen; seek sought; sell sold; send sent; shoot shot; show shown; sing sang sung; sit sat;
    sleep slept; speak spoke spoken; spend spent; stand stood; steal stole stolen; swim swam; take took taken;
    teach taught; tell told; think thought; throw threw thrown; understand understood; wake woke; wear wore worn;
    win won; woman women; write wrote written"""

BASE_FORMS = {form: forms[0] for forms in map(str.split, _IRREGULAR.split(";")) for form in forms[1:]}

MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)

# A turn with one of these places something in time, which is what a "when" question is after.
TIME_WORDS = (
    *("yesterday", "today", "tomorrow", "tonight", "ago", "last", "next", "recently", "since", "morning", "night"),
    *("week", "weekend", "month", "year", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"),
    *(month for month in MONTHS if month != "may"),
)
# Words with which people replace something that they said before.
CHANGE_WORDS = ("actually", "correction", "corrected", "instead", "longer", "now", "changed", "moved", "switched")
