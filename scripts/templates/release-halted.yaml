notice:
  tone: bad
  headline: "{{ appset.release.lane or appset.metadata.name }} {{ appset.release.revision }} is halted in {{ appset.release.step }}"
  detail: |
    {% set release = appset.release -%}
    {% if release.cause %}{{ release.cause }}
    {% endif -%}
    Members: {{ release.members | join(sep=", ") }}{% if release.memberCount > release.members | length %} and {{ release.memberCount - release.members | length }} more{% endif %}
