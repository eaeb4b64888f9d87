apiVersion: v1
kind: ServiceAccount
metadata:
  name: example-reloader
---
# The first replica puts a random key here, for the digests that it keeps on Deployments.
apiVersion: v1
kind: Secret
metadata:
  name: example-reloader-key
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: example-reloader-key
rules:
- apiGroups: [""]
  resources: [secrets]
  resourceNames: [example-reloader-key]
  verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: example-reloader-key
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: example-reloader-key}
subjects:
- {kind: ServiceAccount, name: example-reloader}
