# The lock defaults to kube-system, and the role is elsewhere (cert-manager/cert-manager#8476).
# want: error rbac-denied cert-manager/deployment/cert-manager
# says: kube-system/cert-manager-controller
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
metadata: {namespace: cert-manager, name: cert-manager-election}
rules: [{apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, create, update]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {namespace: cert-manager, name: cert-manager-election}
roleRef: {kind: Role, name: cert-manager-election}
subjects: [{kind: ServiceAccount, namespace: cert-manager, name: cert-manager}]
