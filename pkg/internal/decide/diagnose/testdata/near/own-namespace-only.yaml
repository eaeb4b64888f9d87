# A dump of cert-manager's namespace has neither its lock nor the binding for it.
# quiet: rbac-denied
# unchecked: rbac-denied
apiVersion: v1
kind: Pod
metadata:
  namespace: cert-manager
  name: cert-manager-5b8c7d9f4-h2wxz
  uid: uid-cert-manager-5b8c7d9f4-h2wxz
  creationTimestamp: "2026-03-07T12:00:00Z"
  labels: {pod-template-hash: "5b8c7d9f4"}
  ownerReferences: [{kind: ReplicaSet, name: cert-manager-5b8c7d9f4, controller: true}]
spec: {nodeName: node-1, serviceAccountName: cert-manager, containers: [{name: main, image: "cert-manager-controller:v1.16.0"}]}
status: {phase: Running, conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-03-07T12:00:00Z"}]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {namespace: cert-manager, name: tokens}
rules: [{apiGroups: [""], resources: [events], verbs: [get, create, update]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {namespace: cert-manager, name: tokens}
roleRef: {kind: Role, name: tokens}
subjects: [{kind: ServiceAccount, namespace: cert-manager, name: cert-manager}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: issuers}
rules: [{apiGroups: [""], resources: [configmaps], verbs: [get]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: issuers}
roleRef: {kind: ClusterRole, name: issuers}
subjects: [{kind: ServiceAccount, namespace: cert-manager, name: cert-manager}]
