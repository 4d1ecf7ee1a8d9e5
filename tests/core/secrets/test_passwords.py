"""Passwords in commands and under labels. `§` stands for the password."""

import re

import pytest

from lorepath.core.secrets import command_passwords, labelled_secrets
from lorepath.core.secrets.redaction import redact, redact_values
from tests.core.secrets.planted_secrets import WRAPPINGS, amid_lines

PASSWORD = "Moss3Gate8Fern"
COMMANDS = r"""
sshpass -p '§' ssh -p 2222 ada@example.com uptime
/usr/bin/sshpass -v -p§ scp -p a.txt example.com:
bash -c "sshpass -p § ssh example.com" && echo "done"
run(["sshpass", "-p", "§", "ssh", "example.com"])
docker login -u ada -p § registry.example.com
docker --config /srv/x login example.com -p="§"
podman login -p § example.com
helm registry login example.com -u ada -p §
az login --service-principal -u ada -p '§' --tenant shop
oc login https://example.com:6443 -u ada -p §
redis-cli -h cache -p 6379 -a § ping
docker exec cache redis-cli --pass § ping
redis-cli -p 6379 auth §
redis-cli AUTH me §
test: ["CMD", "valkey-cli", "-a", "§", "ping"]
mongosh --host db -u ada -p § shop
mongodump -u ada -p'§' -o /srv/dump
cqlsh db -u ada -p §
rabbitmqadmin -p § list queues
useradd -m -p § ada
twine upload -u ada -p § dist/*
influx -username ada -password §
sqlcmd -S db -U sa -P "§" -Q "select 1"
mosquitto_pub -p 1883 -u ada -P § -t news
unzip -P § a.zip
ldapsearch -x -D "cn=ada,dc=shop" -w § -b dc=shop
ldappasswd -w § -s § uid=ada
plink.exe -P 22 -pw § ada@example.com
ssh-keygen -p -P '§' -N '§' -f id
snmpwalk -v3 -A § -X § router
security add-generic-password -a ada -s shop -w §
security unlock-keychain -p § build.keychain
security import a.p12 -P §
signtool sign /f a.pfx /p § a.exe
openssl enc -aes-256-cbc -k § -in a
openssl pkcs12 -in a.p12 -passin pass:§ -passout 'pass:§'
openssl passwd -6 §
dotnet nuget push a.nupkg -k §
7z x -p§ a.7z
xfreerdp /u:ada /p:§ /v:example.com
smbclient //files/shop -U 'ada%§'
lftp -u ada,§ example.com
http -a ada:§ example.com
curl -U ada:§ example.com
sqlplus -s ada/§@db:1521/shop
htpasswd -bc .htpasswd ada §
htpasswd -nbB ada '§'
mosquitto_passwd -b users ada §
rabbitmqctl add_user ada §
mysqladmin -u root password '§'
nmcli dev wifi connect Shop password §
neo4j-admin dbms set-initial-password §
mc alias set shop https://example.com ada §
wpa_passphrase Shop §
net user ada § /add
ConvertTo-SecureString "§" -AsPlainText -Force
keytool -list -storepass § -keypass §
skopeo copy --src-creds ada:§ a b
shopctl connect -u ada -p §
echo '§' | docker login -u ada --password-stdin example.com
echo -n §|helm registry login --password-stdin example.com
printf '%s\n' "§" | podman login --password-stdin example.com
printf '§\n' | sudo -S apt update
echo § | sudo -k -S true
echo -e "§\n§" | passwd ada
echo 'ada:§' | sudo chpasswd
echo § | kinit ada
echo § | sudo --stdin true
"§" | docker login --password-stdin
mysqldump -u ada -p'§' shop
htpasswd -B -b -C 10 users ada §
net use Z: \\files\shop § /user:ada
(echo §; echo §) | smbpasswd -s -a ada
SSHPASS=§ sshpass -e ssh example.com
REDISCLI_AUTH=§ redis-cli ping
redis-server --requirepass §
etcdctl --user ada:§ get a
cf auth ada §
echo § | gh auth login --with-token
echo § | gpg --batch --passphrase-fd 0 -d a.gpg
docker login -u ada --password-stdin example.com <<< '§'
sudo -S true <<<§
chpasswd <<< "ada:§"
""".strip().split("\n")
COMMANDS += [
    "docker login \\\n  -u ada \\\n  -p § example.com",
    "docker login --password-stdin example.com <<EOF\n§\nEOF",
    "cat <<'END' | sudo chpasswd\nada:§\nbob:§\nEND",
]
LABELS = [
    *(f"{label}{sign}§" for label in labelled_secrets.PASSWORD_LABELS for sign in (": ", "：")),
    *("Пароль: §, логин: ada", "пароль от базы: §", "Пароль — §.", "логин ada, пароль §", "пароль:\n§", "Токен: §"),
    *("数据库密码：§，用户名：ada", "密码是§。", "密码改为 §", "密码（测试）：§", "密码＝§", "密钥：§"),
    *(
        "パスワードは§です",
        "パスワード：「§」",
        "パスワード　：　§",
        "비밀번호는 §입니다",
        "账号 password：§",
        "API key：§",
    ),
    *("Mot de passe : «§»", "Das Datenbankpasswort lautet §.", "A senha do banco é §", "Clave: §", "**Senha:** `§`"),
    *("Пароль администратора: §", "Mot de passe admin : §", "La contraseña de la base de datos es §"),
    *('DB_SENHA="§"', '{"密码": "§"}', "The password is §.", "The password for staging: §"),
]
KEPT = r"""
docker run -p 8080:80 -u 1000 -p 127.0.0.1:5432:5432/tcp shop
docker run --name mongo -p 27017 mongo
docker login example.com && ssh -p 2222 example.com
docker compose -p shop up login
sshpass -e ssh -p 2222 example.com
sshpass -f secret.txt ssh -p 2222 example.com
sshpass -p "$DEPLOY_PASSWORD" ssh example.com
docker login -u ada -p $(cat token.txt) example.com
docker login -u ada -p <password>
gh auth login -p https
mkdir -p src/login -p /srv/mongo
journalctl -u nginx -p warning
psql -U ada -p 5432 shop
redis-cli -p 6379 ping
gzip -P fast
mongosh -u ada -p --quiet
ssh-keygen -t ed25519 -N "" -f id
openssl req -key server.key -new
htpasswd -c .htpasswd ada
Use sshpass -p to give it, or the redis-cli -a flag.
echo "$TOKEN" | docker login --password-stdin
printf '%s' "$TOKEN" | docker login --password-stdin
echo "ada:$SECRET" | chpasswd
echo 'deb stable main' | sudo tee sources.list
echo hello | grep passwd
echo nobody | cut -f1 /etc/passwd
cat token.txt | docker login --password-stdin
grep shop <<< "shop floor"
Поле «пароль» должно быть обязательным.
Пароль: минимум 8 символов.
密码：至少8位，密码：8-20位，密码：bcrypt 加密
密码是必填项，密码为 sha256 哈希。
パスワードは8文字以上にしてください。パスワード：必須
비밀번호: 필수 입력
Senha: deve ter oito caracteres
Le mot de passe : il est trop court.
Passwort: ${DB_PASSWORD}
senha = request.form["senha"]
senha: string;
"senha": "Senha"
Ele desenha: casa2024
The password is Argon2id-hashed, and the password is stored in config2.yaml.
ключ: user_id
toolu_01PWDmoss3Gate8Fern req_01MDP4Gate8Fern2 PASSWORD2Hash8Gate
password reset commit: 3f786850e387
""".strip().split("\n")
KEPT += ["docker login example.com\nssh -p 2222 example.com", "sudo -S sh <<EOF\napt update\nEOF"]


def marked(text):
    return re.sub(r"\[REDACTED:\w+\]", "§", redact(text))


@pytest.mark.parametrize("password", [PASSWORD, "tr0ub4dor#X"])
def test_the_password_goes_and_all_else_stays(password):
    assert [form for form in COMMANDS + LABELS if marked(form.replace("§", password)) != form] == []


@pytest.mark.parametrize("wrapping", WRAPPINGS)
def test_it_goes_in_every_wrapping_and_harmless_text_stays(wrapping):
    def wrapped(text):
        return WRAPPINGS[wrapping](amid_lines(text))

    redacted = {form: redact(wrapped(form.replace("§", PASSWORD))) for form in COMMANDS + LABELS}
    assert [form for form, text in redacted.items() if PASSWORD in text or "last line" not in text] == []
    assert [form for form, text in redacted.items() if redact(text) != text] == []
    assert [text for text in KEPT if redact(wrapped(text)) != wrapped(text)] == []


@pytest.mark.parametrize(
    ("form", "password"),
    [
        ("sshpass -p § ssh example.com", "123456"),
        ("redis-cli -a § ping", "swordfish"),
        ("docker login -p '§' example.com", "two words; and|more"),
        ("echo '§' | sudo -S true", "-Dash4first"),
        ("пароль: §", "swordfish"),
        ("пароль: §", "Морковь2024"),
        ("mot de passe\u00a0: §", "marmotte"),
        ("密码：§。", "123456"),
        ("パスワード：§です", "Ｍｏｓｓ３８"),
    ],
)
def test_a_password_need_not_look_random(form, password):
    assert marked(form.replace("§", password)) == form


def test_every_client_has_a_command_that_tries_it():
    texts = [form.replace("§", PASSWORD) for form in COMMANDS]
    for client in command_passwords._CLIENTS:
        assert any(re.search(f"(?:{client.program})(?:.exe)?{client.arguments}", text) for text in texts), (
            client.program
        )


def test_a_field_is_redacted_by_its_label():
    assert redact_values({"数据库密码": PASSWORD}) == {"数据库密码": "[REDACTED:secret]"}


@pytest.mark.parametrize(
    "unit", ["docker login ", "zip ", "echo a ", "<<a\n", "密码：", "senha de ", " -u a", "az 'a' "]
)
def test_a_password_is_found_after_a_long_hostile_line(unit):
    assert PASSWORD not in redact(unit * (4000 // len(unit)) + f"\nsshpass -p {PASSWORD} ssh login")
