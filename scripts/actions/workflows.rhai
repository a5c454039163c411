// kinds: argoproj.io/{CronWorkflow,WorkflowTemplate}

if action == () {
    return #{ "create-workflow": #{ displayName: "Run now" } };
}

let name = obj.metadata.name;
let workflow = #{ apiVersion: obj.apiVersion, kind: "Workflow", metadata: obj.spec.workflowMetadata ?? #{} };
let labels = workflow.metadata.labels ?? #{};
if obj.kind == "CronWorkflow" {
    labels["workflows.argoproj.io/cron-workflow"] = name;
    workflow.annotate("workflows.argoproj.io/scheduled-time", format_time(now()));
    workflow.spec = obj.spec.workflowSpec;
} else {
    labels["workflows.argoproj.io/workflow-template"] = name;
    workflow.spec = #{ workflowTemplateRef: #{ name: name } };
}

// A controller with an instance id runs only the Workflows that carry it.
const INSTANCE = "workflows.argoproj.io/controller-instanceid";
if obj.metadata.labels?[INSTANCE] != () {
    labels[INSTANCE] = obj.metadata.labels[INSTANCE];
}
workflow.metadata += #{
    generateName: `${name}-`,
    namespace: obj.metadata.namespace,
    labels: labels,
    ownerReferences: [#{ apiVersion: obj.apiVersion, kind: obj.kind, name: name, uid: obj.metadata.uid }],
};
[#{ operation: "create", resource: workflow }]
