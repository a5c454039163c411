# The first step of a migration, with rights in listed namespaces only.
existingInstallation: true
extraArgs: [--observe]
rbac:
  namespaces: [shop, cart]
