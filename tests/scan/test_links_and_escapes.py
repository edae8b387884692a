"""Links about passwords are not secrets, and escaping or quoting a secret does not hide it."""

from urllib.parse import quote

import pytest

from fedmem.scan.secrets import find_secrets, redact

TOKEN = "gh" + "p_" + "q7Xk2Zw9Lm4Rt8Vb3Nc6Hy1Js5Df0Ga7Pe2U"
PASSWORD = "plum" + "Otter58"


@pytest.mark.parametrize(
    "text",
    [
        "[Password Storage](https://example.org/Password_Storage_Cheat_Sheet.html#argon2id)",
        "[Password Storage](https://owasp.org/Password_Storage_Cheat_Sheet.html#argon2id)",
        "[Password: Storage](https://owasp.org/Top10/A07)",
        "[Reset your password Windows10](https://owasp.org/a)",
        "![password reset](img/Reset2Flow.png)",
        "[Password Storage][Owasp2021]",
        "[Password Storage]: https://owasp.org/Top10",
        "[password]: docs/Storage2.html#argon2id",
        "[[Password Storage#Argon2id]] and [[Notes|Password Policy2024]]",
        "[a](Password%20Policy2024.md)",
        "https://wiki.owasp.org/wiki/Password:Storage2024",
        "Reset your password: accounts.owasp.org/Reset2?step=1",
        "Forgot password www.owasp.org/Reset2",
        '<a href="https://owasp.org/a">Password Storage</a>',
        'password: "must have 8 or more characters"',
        "https://owasp.org/login?next=%2Fdocs%2FPassword%20Storage2%3Fpage%3D2",
    ],
)
def test_a_link_about_passwords_is_not_one(text):
    assert find_secrets(text) == []


@pytest.mark.parametrize(
    "text",
    [
        f"[staging](https://owasp.org/login?password={PASSWORD})",
        f"[password: {PASSWORD}](https://owasp.org/login)",
        f"[staging](https://owasp.org/login) password {PASSWORD}",
        f"[staging](https://owasp.org/login),password:{PASSWORD}",
        f"- [x] log in with password {PASSWORD} at [staging](https://owasp.org)",
        f"jdbc:sqlserver://db/main;password={PASSWORD}",
        "https://owasp.org/?next=" + quote(f"postgres://app:{PASSWORD}@db.internal/main", safe=""),
    ],
)
def test_a_password_in_or_near_a_link_is_found(text):
    assert PASSWORD not in redact(text)


@pytest.mark.parametrize(
    ("before", "written"),
    [
        ("?t=", TOKEN.replace("_", "%5F")),
        ("?t=", TOKEN.replace("_", "%255f")),
        ("?next=%2Fa%3Ft%3D", TOKEN),
        ("é Bearer%20", TOKEN),
        ("", "".join(f"%{ord(character):02X}" for character in TOKEN)),
        ("", TOKEN.replace("_", "&#95;")),
        ("", TOKEN.replace("_", "&#x5F;")),
        ("", TOKEN.replace("_", "\\u005f")),
        ("", TOKEN.replace("_", "\\_")),
    ],
)
def test_an_escaped_token_is_found_and_removed_whole(before, written):
    assert redact(f"100%25 {before}{written} end") == f"100%25 {before}(redacted) end"


@pytest.mark.parametrize("written", [f'"{PASSWORD} green door"', f"'green {PASSWORD} door'", f"{PASSWORD}'door"])
def test_a_password_with_a_space_or_a_quote_is_removed_whole(written):
    assert redact(f"password: {written} end").replace('"', "").replace("'", "") == "password: (redacted) end"
