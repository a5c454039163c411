notice:
  incident: sync
  tone: good
  headline: "{{ app.metadata.name }} was synced"
  detail: |
    {% set result = app.status.operationState.syncResult -%}
    Revision {% for revision in result?.revisions or [result?.revision or "unknown"] %}{{ revision[:12] }}{% if not loop.last %}, {% endif %}{% endfor %}
    {% if synced_commit %}{{ synced_commit.message | first_line | truncate(length=300) }} ({{ synced_commit.author }}){% endif %}
