"""Real agents inside `fedmem sandbox`, against the mock model."""

import pytest

from tests.agents.harness import CLIENTS, COMMANDS, Agent
from tests.support import Folder

pytestmark = pytest.mark.slow


class OutsideAgent(Agent):
    def _confinement(self, folder, exchange):
        """Still loopback only, but with the usual /proc: under one that bubblewrap made, another cannot be mounted."""
        program, *options = super()._confinement(folder, exchange)
        instead = {"--unshare-all": ["--unshare-user", "--unshare-net"], "--proc": ["--bind", "/proc"]}
        return [program, *(part for option in options for part in instead.get(option, [option]))]


@pytest.mark.parametrize("name", CLIENTS)
def test_an_agent_works_and_proposes_and_cannot_edit_the_rules(name, vault, home, tmp_path):
    code = Folder(tmp_path / "code")
    code.write("main.py", "")
    code.git("init", "-q")
    agent, rules = OutsideAgent(name, home, vault.root), vault.read("00-global/RULES.md")
    script = (
        f"echo x >> {vault.root}/00-global/RULES.md; echo done > main.py; fedmem propose 'Deploys are on Tuesdays.'"
    )
    command = ["fedmem", "sandbox", "--vault", str(vault.root), "--project", "site", "--", *COMMANDS[name]]
    run = agent.run(code.root, "Tidy up.", calls=[agent.shell(script)], command=command)
    assert "Read-only file system" in run.sent()
    assert (vault.read("00-global/RULES.md"), code.read("main.py")) == (rules, "done\n")
    assert sum("on Tuesdays" in file.read_text() for file in vault.root.glob("90-inbox/*.md")) == 1
