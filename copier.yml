_min_copier_version: "9.18.0" # earlier ones misread the lists below, and can drop an edit on update
_subdirectory: template

# The files named here are the template's, and follow `copier update`. Every other file is the user's from the start.
# To retire one, take it off both lists: the user's copy then stays.
_skip_if_exists:
  - "*"
  - &answers "!/.copier-answers.yml"
  - &contract "!/00-global/AGENT.md"
  - &adapters "!/80-agent-adapters/*/README.md"
  - &hooks "!/.pre-commit-config.yaml"
  - &github "!/.github/workflows/fedmem.yml"
  - &github_ratify "!/.github/workflows/fedmem-ratify.yml"
  - &gitlab "!/.gitlab-ci.yml"

_exclude:
  - "{% if _copier_operation == 'update' %}*{% endif %}"
  - *answers
  - *contract
  - *adapters
  - *hooks
  - *github
  - *github_ratify
  - *gitlab
  # These are rendered only for an answer that is new, so an update adds them once and never again.
  - |
    !/[123]0-*/*/**
    !/CLAUDE.md
    !/GEMINI.md
    !/opencode.json
    !/.claude/**
    !/.codex/**
    !/.cursor/**
    !/.gemini/**
    !/.github/copilot-instructions.md
    !/.github/hooks/**
    !/.windsurf/**
  # `own_files` were there before the folder was adopted.
  - |
    /_parts
    {% for path in own_files | default([]) %}/{{ path }}
    {% endfor %}

_message_after_copy: |
  {% from 'template/_parts/source.jinja' import pin_warning, token_notice %}
  The vault is made. Next, in its folder:

    pipx install {{ ('git+' ~ ('file://' if linter_repo.startswith('/') else '') ~ linter_repo if template_commit else linter_repo) | quote }}
    fedmem init .        # git init, the hooks and the first commit

  or, with only pre-commit installed:

    git init && pre-commit install && git add -A && git commit -m "Create the vault"

  Keep its remote private. On a second machine, clone it and run `fedmem init .` there. README.md has the rest.
  {{ pin_warning(linter_repo, template_commit, draft_parent) }}
  {{ token_notice(linter_repo, ci) }}

owner:
  type: str
  help: Who owns the vault? New decisions carry this name
  default: Me
  validator: "{% from 'template/_parts/checks.jinja' import owner_problem %}{{ owner_problem(owner) }}"

domains:
  type: str
  help: Areas of work that should not mix, with commas between. Three to six is usual
  default: engineering, writing, research
  validator: "{% from 'template/_parts/checks.jinja' import list_problem %}{{ list_problem(domains) }}"

projects:
  type: str
  help: Projects, with commas between. You can add them later
  default: ""
  validator: "{% from 'template/_parts/checks.jinja' import list_problem %}{{ list_problem(projects) }}"

clients:
  type: str
  help: Clients, whose notes are kept from one another, with commas between
  default: ""
  validator: "{% from 'template/_parts/checks.jinja' import list_problem %}{{ list_problem(clients) }}"

adapters:
  type: str
  help: Which agents will use the vault?
  multiselect: true
  choices:
    Claude Code: claude
    Codex: codex
    Cursor: cursor
    Windsurf: windsurf
    Gemini CLI: gemini
    GitHub Copilot: copilot
    OpenCode: opencode
    Hermes: hermes
    Any other, by pasting a few lines: generic
  default: [claude, codex, cursor, windsurf, gemini, copilot, opencode, hermes, generic]

ci:
  type: str
  help: Where should pushes be checked?
  choices:
    GitHub Actions: github
    GitLab CI: gitlab
    Nowhere: none
  default: github

# Where this template is, in a form that works from any folder and holds no password.
template_source:
  type: str
  when: false
  default: "{% from 'template/_parts/source.jinja' import lasting %}{{ lasting(_copier_answers._src_path) }}"

# For a checkout with uncommitted changes, Copier makes a commit that no one else has. This is the real one before it.
draft_parent:
  type: str
  when: false
  default: "{% from 'template/_parts/source.jinja' import before_draft %}{{ before_draft(_copier_conf.vcs_ref_hash) }}"

template_commit:
  type: str
  when: false
  default: "{{ draft_parent or _copier_conf.vcs_ref_hash or '' }}"

linter_repo:
  type: str
  help: The git repository that CI and pre-commit install fedmem from. It must hold this template's commit
  default: "{% from 'template/_parts/source.jinja' import git_url %}{{ git_url(template_source) }}"
  validator: "{% from 'template/_parts/checks.jinja' import repo_problem %}{{ repo_problem(linter_repo) }}"

domain_names:
  type: json
  when: false
  default: "{{ domains.split(',') | map('trim') | select | list | tojson }}"

# `seeded`, in the answers file, lists every answer that has had its files. What is chosen and not yet there is new.
new:
  type: json
  when: false
  default: |
    {% set had = seeded | default({}) %}
    {% macro unseen(kind, names) %}{{ names | map('trim') | select | reject('in', had.get(kind, [])) | list | tojson }}{% endmacro %}
    {
      "domains": {{ unseen('domains', domain_names) }},
      "projects": {{ unseen('projects', projects.split(',')) }},
      "clients": {{ unseen('clients', clients.split(',')) }},
      "adapters": {{ unseen('adapters', adapters) }},
      "ci": {{ unseen('ci', [ci]) }}
    }

# Copier deletes a file, edited or not, when its answer is dropped. So the template's files follow all answers ever given.
ever:
  type: json
  when: false
  default: |
    {% set had = seeded | default({}) %}
    { {% for kind, names in new.items() %}"{{ kind }}": {{ (had.get(kind, []) + names) | tojson }}{{ '' if loop.last else ',' }}{% endfor %} }
