notice:
  tone: good
  headline: "{{ appset.release.lane or appset.metadata.name }} {{ appset.release.revision }} has passed every step, up to {{ appset.release.step }}"
  detail: |
    {% set release = appset.release -%}
    {% if release.cause %}{{ release.cause }}
    {% endif -%}
    Members: {{ release.members | join(sep=", ") }}{% if release.memberCount > release.members | length %} and {{ release.memberCount - release.members | length }} more{% endif %}
