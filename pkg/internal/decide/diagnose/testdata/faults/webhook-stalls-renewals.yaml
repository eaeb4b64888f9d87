# The webhook's address is still listed, its pod is gone, and replacing it needs this very
# controller (gardener/gardener#7625).
# want: error webhook-in-path kube-system/kube-controller-manager
# says: Ignore does not help
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {namespace: kube-system, name: kube-controller-manager, creationTimestamp: "2026-02-08T12:00:00Z"}
spec:
  holderIdentity: kube-controller-manager-7f6c8b5d9-k4mnp_5f0c2a9e-7b1d-4c3a-9e8f-1a2b3c4d5e6f
  leaseDurationSeconds: 15
  acquireTime: "2026-03-08T12:00:00.000000Z"
  renewTime: "2026-03-10T11:50:00.000000Z"
  leaseTransitions: 1
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: guard}
webhooks:
- name: guard.example.com
  clientConfig: {service: {namespace: policy, name: guard}}
  rules: [{operations: [CREATE, UPDATE], apiGroups: [coordination.k8s.io], apiVersions: ["*"], resources: [leases]}]
  failurePolicy: Ignore
  timeoutSeconds: 10
---
apiVersion: v1
kind: Endpoints
metadata: {namespace: policy, name: guard}
subsets: [{addresses: [{ip: "192.0.2.7", targetRef: {kind: Pod, name: guard-5b8c7d9f4-h2wxz}}]}]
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
spec: {nodeName: node-1, containers: [{name: main, image: "cart:v1"}]}
status: {phase: Running, conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-03-07T12:00:00Z"}]}
