# Two revisions share some locks, and have others of their own.
apiVersion: v1
kind: ConfigMap
metadata:
  namespace: istio-system
  name: istio-leader
  creationTimestamp: "2026-02-08T12:00:00Z"
  annotations:
    control-plane.alpha.kubernetes.io/leader: '{"holderIdentity":"istiod-7f6c8b5d9-k4mnp","leaseDurationSeconds":30,"acquireTime":"2026-03-08T12:00:00Z","renewTime":"2026-03-10T11:59:59Z","leaderTransitions":1,"holderKey":"default"}'
---
apiVersion: v1
kind: ConfigMap
metadata:
  namespace: istio-system
  name: istio-namespace-controller-election
  creationTimestamp: "2026-02-08T12:00:00Z"
  annotations:
    control-plane.alpha.kubernetes.io/leader: '{"holderIdentity":"istiod-canary-6b9d7c4f8-r5tvw","leaseDurationSeconds":30,"acquireTime":"2026-03-08T12:00:00Z","renewTime":"2026-03-10T11:59:59Z","leaderTransitions":1,"holderKey":"canary"}'
---
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {namespace: istio-system, name: istio-gateway-deployment-default, creationTimestamp: "2026-02-08T12:00:00Z"}
spec:
  holderIdentity: istiod-7f6c8b5d9-k4mnp
  leaseDurationSeconds: 30
  acquireTime: "2026-03-08T12:00:00.000000Z"
  renewTime: "2026-03-10T11:59:59.000000Z"
  leaseTransitions: 1
---
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {namespace: istio-system, name: istio-gateway-deployment-canary, creationTimestamp: "2026-03-10T11:00:00Z"}
spec:
  holderIdentity: istiod-canary-6b9d7c4f8-r5tvw
  leaseDurationSeconds: 30
  acquireTime: "2026-03-10T11:00:00.000000Z"
  renewTime: "2026-03-10T11:59:59.000000Z"
  leaseTransitions: 1
---
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {namespace: istio-system, name: istio-gateway-deployment-old, creationTimestamp: "2026-02-08T12:00:00Z"}
spec:
  holderIdentity: ""
  leaseDurationSeconds: 1
  acquireTime: "2026-03-01T12:00:00.000000Z"
  renewTime: "2026-03-01T12:00:00.000000Z"
  leaseTransitions: 1
---
apiVersion: v1
kind: Pod
metadata:
  namespace: istio-system
  name: istiod-7f6c8b5d9-k4mnp
  uid: uid-istiod-7f6c8b5d9-k4mnp
  creationTimestamp: "2026-03-07T12:00:00Z"
  labels: {pod-template-hash: "7f6c8b5d9", app: istiod, istio.io/rev: default}
  ownerReferences: [{kind: ReplicaSet, name: istiod-7f6c8b5d9, controller: true}]
spec: {nodeName: node-1, containers: [{name: main, image: "istio/pilot:1.24.0"}]}
status: {phase: Running, conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-03-07T12:00:00Z"}]}
---
apiVersion: v1
kind: Pod
metadata:
  namespace: istio-system
  name: istiod-canary-6b9d7c4f8-r5tvw
  uid: uid-istiod-canary-6b9d7c4f8-r5tvw
  creationTimestamp: "2026-03-10T11:00:00Z"
  labels: {pod-template-hash: "6b9d7c4f8", app: istiod, istio.io/rev: canary}
  ownerReferences: [{kind: ReplicaSet, name: istiod-canary-6b9d7c4f8, controller: true}]
spec: {nodeName: node-2, containers: [{name: main, image: "istio/pilot:1.25.0"}]}
status: {phase: Running, conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-03-10T11:00:00Z"}]}
