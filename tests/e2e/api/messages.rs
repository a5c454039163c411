//! Every method and message, against the protobuf descriptors inside the real `argocd` client.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;

use argosy_server::wire::{Field, Kind, Message, Shape};
use argosy_tests::tools;
use prost::Message as _;
use prost_types::field_descriptor_proto::{Label, Type};
use prost_types::{DescriptorProto, FieldDescriptorProto, FileDescriptorProto};

/// How each descriptor starts that Go's generator has embedded.
const GZIP_HEADER: [u8; 10] = [0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 2, 0xff];

/// What Argosy adds to the protocol, and what Argo CD added after this client.
fn is_our_own(name: &str) -> bool {
    let additions = [
        "ApplicationQuery.fields",
        ".tagPrefix",
        ".isAppOfApps",
        ".lastComparedDryRevision",
        "SyncSource.repoURL",
        ".syncOverrun",
        "ArchivedRepos",
        "PrincipalClientId",
        "PrincipalClientSecret",
        "PrincipalTenantId",
        ".azureActiveDirectoryEndpoint",
        ".sourceIntegrity",
        "ResourceDiff.differences",
        "/ApproveDeletions",
        "/GetHeldDeletions",
    ];
    name.starts_with("argosy.") || additions.iter().any(|it| name.ends_with(it))
}

#[derive(Default)]
struct Client {
    /// The names of each method's request and reply.
    methods: BTreeMap<String, [String; 2]>,
    messages: BTreeMap<String, DescriptorProto>,
}

impl Client {
    fn read() -> Self {
        let binary = std::fs::read(tools::path("argocd")).unwrap();
        let mut client = Self::default();

        for start in memchr::memmem::find_iter(&binary, &GZIP_HEADER) {
            let mut bytes = Vec::new();
            let unpacked =
                flate2::bufread::GzDecoder::new(&binary[start..]).read_to_end(&mut bytes);
            let (Ok(_), Ok(file)) = (unpacked, FileDescriptorProto::decode(&*bytes)) else {
                continue;
            };

            client.add_messages(&format!(".{}", file.package()), &file.message_type);
            for service in &file.service {
                for method in &service.method {
                    let name = format!("{}.{}/{}", file.package(), service.name(), method.name());
                    client
                        .methods
                        .insert(name, [method.input_type(), method.output_type()].map(Into::into));
                }
            }
        }
        client
    }

    fn add_messages(&mut self, scope: &str, messages: &[DescriptorProto]) {
        for message in messages {
            let name = format!("{scope}.{}", message.name());
            self.add_messages(&name, &message.nested_type);
            self.messages.insert(name, message.clone());
        }
    }

    fn compare(&self, ours: &Message, name: &str, faults: &mut BTreeSet<String>) {
        let Some(theirs) = self.messages.get(name) else {
            faults.insert(format!("the client has no {name}"));
            return;
        };

        for field in
            ours.fields.iter().filter(|it| !is_our_own(&format!("{}.{}", ours.name, it.name)))
        {
            let numbered =
                theirs.field.iter().find(|it| it.number().unsigned_abs() == field.number);
            if !numbered.is_some_and(|theirs| self.agrees(field, theirs, faults)) {
                let theirs =
                    numbered.map(|it| (it.name(), it.r#type(), it.label(), it.type_name()));
                faults.insert(format!("{}.{} is {theirs:?}", ours.name, field.name));
            }
        }
    }

    fn agrees(
        &self,
        ours: &Field,
        theirs: &FieldDescriptorProto,
        faults: &mut BTreeSet<String>,
    ) -> bool {
        let entry = self.messages.get(theirs.type_name());
        let entry = entry
            .filter(|it| it.options.as_ref().is_some_and(prost_types::MessageOptions::map_entry));
        let (shape, value) = match (entry, theirs.label()) {
            (Some(entry), _) => (Shape::Map, &entry.field[1]),
            (None, Label::Repeated) => (Shape::List, theirs),
            (None, _) => (Shape::One, theirs),
        };

        let is_same_type = match (ours.kind, value.r#type()) {
            (Kind::Text, Type::String)
            | (Kind::Int, Type::Int32 | Type::Int64 | Type::Uint32 | Type::Uint64 | Type::Enum)
            | (Kind::Bool, Type::Bool)
            | (Kind::Bytes, Type::Bytes) => true,
            (Kind::Time, _) => value.type_name().ends_with("Time"),
            (Kind::Json, _) => [".JSON", ".FieldsV1", ".RawExtension"]
                .iter()
                .any(|end| value.type_name().ends_with(end)),
            (Kind::IntOrText, _) => value.type_name().ends_with(".IntOrString"),
            (Kind::Message(name), Type::Message) => {
                self.compare(Message::named(name), value.type_name(), faults);
                true
            }
            _ => false,
        };

        let plain = |name: &str| name.replace('_', "").to_lowercase();
        let is_same_name = ours.name == ".." || plain(ours.name) == plain(theirs.name());
        is_same_type && is_same_name && ours.shape == shape
    }
}

#[test]
fn every_message_is_as_the_argocd_client_describes_it() {
    let (client, mut faults) = (Client::read(), BTreeSet::new());

    let shared = argosy_server::methods().filter(|(method, ..)| !is_our_own(method));
    for (method, request, reply) in shared {
        match client.methods.get(method.trim_start_matches('/')) {
            Some([their_request, their_reply]) => {
                client.compare(request, their_request, &mut faults);
                client.compare(reply, their_reply, &mut faults);
            }
            None => drop(faults.insert(format!("the client has no {method}"))),
        }
    }

    assert!(faults.is_empty(), "{faults:#?}");
}
