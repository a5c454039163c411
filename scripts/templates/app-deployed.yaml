notice:
  tone: good
  headline: |
    {% set result = app.status.operationState.syncResult -%}
    {% set now = result?.revisions or result?.revision -%}
    {% set past = [(entry.revisions or entry.revision) for entry in app.status.history or []] -%}
    {% set is_rollback = past | length > 2 and past[-2] != now and now in past[:-2] -%}
    {{ app.metadata.name }} {{ "was rolled back and is healthy" if is_rollback else "is deployed and healthy" }}
  detail: |
    {% set result = app.status.operationState.syncResult -%}
    Revision {% for revision in result?.revisions or [result?.revision or "unknown"] %}{{ revision[:12] }}{% if not loop.last %}, {% endif %}{% endfor %}
    {% if synced_commit %}{{ synced_commit.message | first_line | truncate(length=300) }} ({{ synced_commit.author }}){% endif %}
