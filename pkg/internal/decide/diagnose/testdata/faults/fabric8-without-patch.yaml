# fabric8 renews with patch, and the role has only update.
# want: error rbac-denied shop/cart-lock
# says: is not allowed to patch
# says: --verb=get,create,patch
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata:
  namespace: shop
  name: cart-lock
  creationTimestamp: "2026-02-08T12:00:00Z"
  managedFields: [{manager: fabric8-kubernetes-client, operation: Update, time: "2026-03-10T11:45:00Z", fieldsType: FieldsV1, fieldsV1: {"f:spec": {"f:renewTime": {}}}}]
spec:
  holderIdentity: cart-6d5f8b9c7-x2k7q
  leaseDurationSeconds: 15
  acquireTime: "2026-03-09T11:45:00.000000Z"
  renewTime: "2026-03-10T11:45:00.000000Z"
  leaseTransitions: 1
---
apiVersion: v1
kind: Pod
metadata:
  namespace: shop
  name: cart-6d5f8b9c7-x2k7q
  uid: uid-cart-6d5f8b9c7-x2k7q
  creationTimestamp: "2026-03-07T12:00:00Z"
  labels: {pod-template-hash: "6d5f8b9c7"}
  ownerReferences: [{kind: ReplicaSet, name: cart-6d5f8b9c7, controller: true}]
spec: {nodeName: node-1, serviceAccountName: cart, containers: [{name: main, image: "cart:v1"}]}
status: {phase: Running, conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-03-07T12:00:00Z"}]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {namespace: shop, name: elect}
rules: [{apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, create, update]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {namespace: shop, name: elect}
roleRef: {kind: Role, name: elect}
subjects: [{kind: ServiceAccount, name: cart}]
