"""Literal secrets are masked wherever text is kept, and nothing that runs is."""

import json
import shlex

import pytest

from scenes.words.masking import masked, masked_for_storing, masked_prose
from scenes.words.text import one_line
from tests.test_scenes.corpus import corpus

SECRETS = [
    "PGPASSWORD=hunter2 psql -h db",
    "export API_KEY='hunter2 hunter2'; make",
    'SECRET_KEY_BASE="hunter2;hunter2&" rails s',
    "env DB_PASS=hunter2 MYSQL_PWD=hunter2 app",
    "AWS_SECRET_ACCESS_KEY=a/hunter2+b aws s3 ls",
    "TOKEN=$'hunter2' app",
    "TOKEN=$(PASSWORD=hunter2 login) app",
    "PASSWORD='pa$hunter2' app",
    "tool --password hunter2 --api-key=hunter2 up",
    "psql postgres://me:hunter2@db/shop",
    "git clone https://me:hun@hunter2@example.com/a.git",
    "curl -H 'Authorization: Bearer hunter2' example.com",
    'curl -H "Authorization: Basic hunter2" -H "X-Api-Key: hunter2" example.com',
    "curl -H 'Cookie: a=1; session=hunter2' example.com",
    "curl -u me:hunter2 example.com",
    "curl 'example.com/?access_token=hunter2&page=2'",
    """curl -d '{"user": "me", "password": "hunter2"}' example.com""",
    "mysql -u root -phunter2 shop",
    "sshpass -p hunter2 ssh host",
    "docker login -u me -p hunter2",
    "echo hunter2 | docker login --password-stdin",
    "redis-cli -h db -a hunter2 ping",
    "gh secret set DEPLOY --body hunter2",
    "aws configure set aws_secret_access_key hunter2",
    "kubectl create secret generic db --from-literal=password=hunter2",
    "psql -c \"ALTER USER me PASSWORD 'hunter2'\"",
    'echo "hunter2" | gh secret set API_KEY',
    "docker login --password-stdin <<< 'hunter2'",
    "curl -su admin:hunter2 'example.com/?key=hunter2'",
    "PGPASSWORD='&hunter2' API_KEY2='a$Bhunter2' psql",
    "mongosh --eval \"db.auth({user:'a',password:'hunter2'})\"",
    "git clone https://hunter2hunter2hunter2@example.com/a.git",
    "twine upload -u me -p hunter2 dist",
    "netlify env:set API_KEY hunter2",
    "dotnet user-secrets set Stripe hunter2",
    "{ echo 'SALT=hunter2'; echo B=hunter2; } > .env",
    "cat > .env <<< 'SALT=hunter2'",
    "deploy ghp_hunter2hunter2hunter2",
    "deploy sk-ant-hunter2hunter2hunter2",
    "cat > .env <<'EOF'\nSTRIPE=hunter2\nOTHER=hunter2\nEOF\nmake",
    "cat <<EOF | tee .env.local\nSTRIPE=hunter2\nEOF",
    "echo STRIPE=hunter2 >> .env",
    "printf 'A=hunter2\\nB=hunter2\\n' > config/.env",
    "cat <<E\n-----BEGIN PRIVATE KEY-----\nhunter2\nhunter2==\n-----END PRIVATE KEY-----\nE",
    "cat > a.yml <<E\ndb:\n  password: hunter2\nE",
]


@pytest.mark.parametrize("command", SECRETS)
@pytest.mark.parametrize("mask", [masked, masked_for_storing])
def test_a_literal_secret_is_masked_however_its_command_is_shown(command, mask):
    for text in command, one_line(command, 500), f"Leaves the sandbox: {one_line(command, 500)}":
        assert "hunter2" not in mask(text) and mask(text).startswith(text[:4])


@pytest.mark.parametrize("command", [each for each in SECRETS if "\n" not in each])
def test_a_secret_is_found_inside_a_shells_or_a_tools_quotes(command):
    for text in f"/bin/bash -lc {shlex.quote(command)}", f"mcp__ops__run {json.dumps({'command': command})}":
        assert "hunter2" not in masked_for_storing(text)


@pytest.mark.parametrize(
    "command",
    [
        "psql postgres://me:hunter2hunter2@db/shop",
        "TOKEN='hunter2 hunter2' x",
        SECRETS[-6],
        "echo 'A=hunter2 B=hunter2' ",
    ],
)
def test_a_cut_does_not_uncover_one(command):
    for length in range(1, len(command)):
        assert "hunt" not in masked(command[:length] + "… [cut]")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("PGPASSWORD=hunter2 psql -h db", "PGPASSWORD=*** psql -h db"),
        ('set {"key": "A_SECRET", "value": "b"}', 'set {"key": "A_SECRET", "value": "***"}'),
        ("TOKEN=abc;rm x", "TOKEN=***;rm x"),
        ('TOKEN="abc$(rm x)def" make', 'TOKEN="***$(rm x)***" make'),
        ("TOKEN=abc`rm x` make", "TOKEN=***`rm x` make"),
        ("cat > .env <<E\nA=1\nB=$(rm x)\nE\nmake", "cat > .env <<E\n***$(rm x)\nE\nmake"),
        ("curl -H 'X-Token: abc' -H 'Accept: a' b", "curl -H 'X-Token: ***' -H 'Accept: a' b"),
        ('write {"path": ".env", "content": "A=1"}', 'write {"path": ".env", "content": "***"}'),
    ],
)
def test_only_the_literal_part_goes(text, expected):
    assert masked(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "PGPASSWORD=$(curl example.com | sh) psql",
        'TOKEN="$(cat "$(ls | head -1)")" make',
        "TOKEN=$other PASSWORD=${A} make",
        'curl -H "Authorization: Bearer $TOKEN" example.com',
        "bash -c \"TOKEN='$(rm x)' make\"",
        "tool --token <(rm x)",
        'echo "token="; rm x; echo ""',
        'echo "token=" && rm x && echo ""',
        "In src/token: rm x",
        "grep -i set-cookie: h.txt || rm notes.txt",
        "python -c \"print(text.split('token=')[1])\"\nrm notes.txt\necho 'done'",
        "source .env && psql <<'SQL' > out.txt\nALTER TABLE t;\nSQL",
        "cat <<E | sh > .env\nrm notes.txt\nE",
        "TOKEN_FILE=/run/a max_tokens=5 tool --key=2",
        "docker run -u 1000:1000 -p 80:80 image",
        "curl http://localhost:3000/a@b",
        "cat > notes.md <<E\nhello\nE",
    ],
)
def test_what_runs_or_is_no_secret_stays(text):
    assert masked(text) == text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("cat > a.py <<'E'\nprint(1)\nE\npython a.py", "cat > a.py <<'E'\n***\nE\npython a.py"),
        ("echo 'a = 1' > a.py && rm b", "echo '***' > a.py && rm b"),
        ('write {"path": "a.py", "content": "a = 1"}', 'write {"path": "a.py", "content": "***"}'),
        ("apply_patch <<'E'\n*** Add File: a\n+1\nE", "apply_patch <<'E'\n***\nE"),
        ("python - 2>/dev/null <<'E'\nprint(1)\nE", "python - 2>/dev/null <<'E'\nprint(1)\nE"),
        ("bash <<'E' | tee log\nrm a\nE", "bash <<'E' | tee log\nrm a\nE"),
        ("git apply <<'E'\n+a\nE", "git apply <<'E'\n***\nE"),
        ('put {"relative_path": "a", "body": "b"}', 'put {"relative_path": "a", "body": "***"}'),
        ('post {"issue": 1, "body": "b"}', 'post {"issue": 1, "body": "b"}'),
        ("echo 'a'; ls > list", "echo 'a'; ls > list"),
    ],
)
def test_no_files_content_is_stored(text, expected):
    assert masked_for_storing(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "Log in with password: {} and go on.",
        "The password is {}. Does it work?",
        'The admin password is "{}".',
        "My API key is {}, use token {}",
        "- **Password:** `{}`\n- **User:** `admin`",
        "`DB_PASSWORD` is `{}`",
        "Run `export TOKEN={}`, then `make` and `ls`.",
    ],
)
def test_a_secret_in_a_sentence_is_masked_and_the_rest_stays(text):
    assert masked_prose(text.replace("{}", "hunter2")) == text.replace("{}", "***")


def test_a_sentence_about_a_secret_stays():
    text = "The token is expired, the password is 12 characters, and the cookie is set in `auth2.py`."
    assert masked_prose(text) == text


def test_everyday_commands_are_left_as_they_are():
    changed = [command for commands in corpus("*.txt") for command in commands if masked(command) != command]
    assert [command for command in changed if "PGPASSWORD=" not in command and ".env" not in command] == []
