notice:
  tone: warning
  headline: "{{ appset.release.lane or appset.metadata.name }} {{ appset.release.revision }} waits for approval to enter {{ appset.release.step }}"
  detail: |
    {% set release = appset.release -%}
    {% if release.cause %}{{ release.cause }}
    {% endif -%}
    Members: {{ release.members | join(sep=", ") }}{% if release.memberCount > release.members | length %} and {{ release.memberCount - release.members | length }} more{% endif %}
    To ship it: argosy rollout approve {{ appset.metadata.name }}{% if release.lane %} --lane {{ release.lane }}{% endif %}
