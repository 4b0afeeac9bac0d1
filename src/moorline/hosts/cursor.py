"""This is Cursor, whose history is not read. It is wired from its docs, and has not been run."""

from pathlib import Path

from moorline.hosts.base import PROJECT_VARIABLE, Host, Steps


class CursorEditor(Host):
    name = "cursor"
    title = "Cursor"
    program = "cursor"
    is_editor = True
    shell_variables = ("CURSOR_AGENT",)  # not CURSOR_TRACE_ID, which the user's terminal has too
    project_rules = (".cursorrules", ".cursor/rules/*.mdc")
    home_rules = ()

    def home(self) -> Path:
        return Path.home() / ".cursor"

    def wiring(self, executable: str, plugin: Path) -> Steps:
        from moorline import files
        from moorline.hosts.wiring import bundled
        from moorline.hosts.wiring.steps import OwnFile, Setting

        home = self.home()
        rules = OwnFile(
            home / "rules" / "moorline.mdc",
            f"---\nalwaysApply: true\n---\n{files.template('rules.md')}\n",
        )
        # Cursor starts a global server in the home folder.
        server = {**bundled.server(executable), "env": {PROJECT_VARIABLE: "${workspaceFolder}"}}
        return [
            Setting(home / "mcp.json", "mcpServers.moorline", server, comments=True),
            rules,
            bundled.skill(home),
        ]

    def left_to_user(self) -> list[str]:
        if Path(".cursor/rules/moorline.mdc").exists():
            return []
        return [
            f"Cursor reads rules per project: copy {self.home()}/rules/moorline.mdc "
            "into each one's .cursor/rules/"
        ]
