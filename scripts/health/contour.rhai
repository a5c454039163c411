// kinds: projectcontour.io/{ExtensionService,HTTPProxy}

if obj.condition("Valid").observedGeneration < obj.metadata.generation {
    waiting()
} else {
    obj.by_condition("Valid")
}
