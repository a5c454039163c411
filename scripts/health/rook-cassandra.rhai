// kinds: cassandra.rook.io/Cluster

let racks = obj.status.racks.values();
let short = racks.filter(|rack| (rack.readyMembers ?? 0) < rack.members).len();
if short > 0 || racks.is_empty() { progressing(`${short} racks lack ready members`) } else { healthy() }
