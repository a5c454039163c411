notice:
  tone: warning
  headline: "{{ app.metadata.name }} has drifted from Git"
  detail: |
    {% for one in [one for one in app.status.resources or [] if one.status == "OutOfSync"][:10] -%}
    {{ one.kind }} {{ one.name }}
    {% endfor -%}
    {% if app.spec.syncPolicy?.automated?.selfHeal %}Self-heal is on.{% endif %}
