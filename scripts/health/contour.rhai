// kinds: projectcontour.io/{ExtensionService,HTTPProxy}

// A parent and its children arrive in any order, and neither is valid until the other is there.
let errors = obj.condition("Valid").errors ?? [];
if obj.is_behind("Valid") {
    waiting()
} else if !errors.is_empty() && errors.all(|error| error.reason in ["IncludeNotFound", "Orphaned"]) {
    healthy(errors[0])
} else {
    obj.by_condition("Valid")
}
