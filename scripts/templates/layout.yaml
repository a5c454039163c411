# How each service shows a notice: a headline, some detail, and a tone.
message: |-
  {{ notice.headline }}
  {%- if serviceType not in ["slack", "mattermost", "rocketchat", "opsgenie", "github"] %}
  {%- if notice.detail %}
  {{ notice.detail }}
  {%- endif %}
  {%- if link %}
  {{ link }}
  {%- endif %}
  {%- endif %}
slack: &attachments
  attachments: |
    {% set colors = {"good": "#2da44e", "warning": "#d4a72c", "bad": "#cf222e"} -%}
    [{
      "color": "{{ colors[notice.tone] or '#0969da' }}",
      "fallback": "{{ notice.headline }}",
      "title": "{{ notice.subject }}",
      {% if link %}"title_link": "{{ link }}",{% endif %}
      "text": "{{ notice.detail }}"
    }]
mattermost: *attachments
rocketchat: *attachments
email:
  subject: "{{ notice.headline }}"
  html: |
    <p><b>{{ notice.headline }}</b></p>
    <p>{{ notice.detail | newlines_to_br }}</p>
    {% if link %}<p><a href="{{ link }}">{{ link }}</a></p>{% endif %}
teams:
  title: "{{ notice.headline }}"
  text: "{{ notice.detail or notice.subject }} {{ link }}"
  themeColor: '{{ {"good": "2da44e", "warning": "d4a72c", "bad": "cf222e"} | get(key=notice.tone, default="0969da") }}'
teams-workflows:
  title: "{{ notice.headline }}"
  text: "{{ notice.detail or notice.subject }}"
  themeColor: '{{ {"good": "Good", "warning": "Warning", "bad": "Attention"} | get(key=notice.tone, default="Accent") }}'
  potentialAction: '[{"@type": "OpenUri", "name": "Open", "targets": [{"uri": "{{ link }}"}]}]'
webhook:
  "*":
    method: POST
    body: |-
      {% set event = {"event": notice.template, "name": notice.subject, "tone": notice.tone, "text": notice.headline, "detail": notice.detail, "link": link} -%}
      {{ event | json_encode }}
github:
  status:
    state: '{{ {"good": "success", "warning": "error", "bad": "failure"} | get(key=notice.tone, default="pending") }}'
    label: argosy/{{ notice.subject }}
    targetURL: "{{ link }}"
pagerdutyv2:
  summary: "{{ notice.headline }}"
  severity: '{{ {"warning": "warning", "bad": "error"} | get(key=notice.tone, default="info") }}'
  source: "{{ notice.subject }}"
  url: "{{ link }}"
  dedupKey: "{{ notice.incident }}"
  resolve: "{{ notice.resolves }}"
pagerduty:
  title: "{{ notice.headline }}"
  body: "{{ notice.detail }} {{ link }}"
  incidentKey: "{{ notice.incident }}"
  resolve: "{{ notice.resolves }}"
newrelic:
  description: "{{ notice.headline }}"
  changelog: "{{ notice.detail }}"
opsgenie:
  alias: "{{ notice.incident }}"
  resolve: "{{ notice.resolves }}"
  description: "{{ notice.detail }} {{ link }}"
  priority: '{{ {"warning": "P3", "bad": "P2"} | get(key=notice.tone, default="P5") }}'
  entity: "{{ notice.subject }}"
alertmanager:
  labels:
    name: "{{ notice.subject }}"
    severity: '{{ {"warning": "warning", "bad": "critical"} | get(key=notice.tone, default="info") }}'
  annotations:
    summary: "{{ notice.headline }}"
    description: "{{ notice.detail }}"
  generatorURL: "{{ link }}"
