apiVersion: v1
kind: ServiceAccount
metadata:
  name: leader-exporter
  namespace: leader-exporter
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: leader-exporter
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, list, watch]
  # Older electors keep their locks here. The exporter asks for metadata, but RBAC
  # cannot grant less than whole objects. Without this rule it still follows
  # Leases, and reports the rest in kubectl_leader_unreadable.
  - apiGroups: [""]
    resources: [configmaps, endpoints]
    verbs: [get, list, watch]
  # A lock without expiry is stuck when its holder's pod has ended, or that pod's
  # node is unreachable.
  - apiGroups: [""]
    resources: [pods, nodes]
    verbs: [get, list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: leader-exporter
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: leader-exporter
subjects:
  - kind: ServiceAccount
    name: leader-exporter
    namespace: leader-exporter
