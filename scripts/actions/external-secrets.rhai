// kinds: external-secrets.io/{ExternalSecret,PushSecret}

if action == () {
    return if obj.kind == "PushSecret" { #{ push: #{} } } else { #{ refresh: #{} } };
}
obj.annotate("force-sync", format_time(now()));
obj
