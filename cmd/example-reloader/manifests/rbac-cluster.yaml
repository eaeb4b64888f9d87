# For every namespace. Expects the reloader in the namespace example-reloader.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: example-reloader
rules:
- apiGroups: [""]
  resources: [configmaps, secrets]
  verbs: [get, list, watch]
- apiGroups: [apps]
  resources: [deployments]
  verbs: [list, watch, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: example-reloader
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: example-reloader}
subjects:
- {kind: ServiceAccount, name: example-reloader, namespace: example-reloader}
