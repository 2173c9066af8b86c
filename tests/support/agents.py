"""The real agent CLIs, pointed at a loopback model."""

import json
import subprocess

from tests.support.sandbox import AGENTS

_CODEX = """\
model = "gpt-5"
model_provider = "loopback"
check_for_update_on_startup = false
[analytics]
enabled = false
[features]
plugins = false
apps = false
[model_providers.loopback]
name = "loopback"
base_url = "{url}/v1"
wire_api = "responses"
"""
_GEMINI = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "privacy": {"usageStatisticsEnabled": False},
    "telemetry": {"enabled": False},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    "model": {"name": "gemini-2.5-flash"},
}
COMMANDS = {
    "claude": ["--permission-mode", "acceptEdits", "--allowedTools", "Bash", "-p"],
    "codex": ["exec", "--sandbox", "danger-full-access", "--dangerously-bypass-hook-trust"],
    "gemini": ["--skip-trust", "--yolo", "-p"],
    "opencode": ["run"],
    "copilot": ["--allow-all-tools", "-p"],
}


def install(box, model):
    """Give each agent the settings of a user who has signed in."""
    for folder in (".claude", ".codex", ".gemini"):
        (box.root / folder).mkdir(exist_ok=True)
    (box.root / ".codex/config.toml").write_text(_CODEX.format(url=model.url))
    (box.root / ".gemini/settings.json").write_text(json.dumps(_GEMINI, indent=2))
    box.env |= {"GEMINI_API_KEY": "dummy", "GOOGLE_GEMINI_BASE_URL": model.url, "GEMINI_CLI_TRUST_WORKSPACE": "true"}


def install_opencode(box, model):
    provider = {"anthropic": {"options": {"baseURL": f"{model.url}/v1", "apiKey": "dummy"}}}
    (folder := box.root / ".config/opencode").mkdir(parents=True)
    settings = {"model": "anthropic/claude-sonnet-4-5", "share": "disabled", "snapshot": False, "provider": provider}
    (folder / "opencode.jsonc").write_text(json.dumps(settings))
    switches = ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD")
    box.env |= {f"OPENCODE_DISABLE_{switch}": "1" for switch in switches}
    # At each start it tries to install its plugin kit, and has no switch for that.
    box.env |= {"npm_config_offline": "true", "npm_config_registry": model.url}


def install_copilot(box, model):
    box.env |= {
        "COPILOT_OFFLINE": "true",
        "COPILOT_AUTO_UPDATE": "false",
        "COPILOT_PROVIDER_TYPE": "anthropic",
        "COPILOT_PROVIDER_BASE_URL": model.url,
        "COPILOT_PROVIDER_API_KEY": "dummy",
        "COPILOT_MODEL": "claude-sonnet-4.5",
    }


def run(box, agent, *arguments):
    options = {"cwd": box.cwd, "env": box.env, "stdin": subprocess.DEVNULL, "capture_output": True, "text": True}
    done = subprocess.run([AGENTS / agent, *arguments], timeout=180, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def ask(box, agent, prompt, *arguments):
    return run(box, agent, *arguments, *COMMANDS[agent], prompt)
