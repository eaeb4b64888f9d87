# An older control plane wins the lock that the new one needs (istio/istio#22905).
# want: warning shared-lock istio-system/istio-leader
apiVersion: v1
kind: ConfigMap
metadata:
  namespace: istio-system
  name: istio-leader
  creationTimestamp: "2026-02-08T12:00:00Z"
  annotations:
    control-plane.alpha.kubernetes.io/leader: '{"holderIdentity":"istio-pilot-5b8c7d9f4-h2wxz","leaseDurationSeconds":30,"acquireTime":"2026-03-08T12:00:00Z","renewTime":"2026-03-10T11:59:59Z","leaderTransitions":1}'
---
apiVersion: v1
kind: Pod
metadata:
  namespace: istio-system
  name: istio-pilot-5b8c7d9f4-h2wxz
  uid: uid-istio-pilot-5b8c7d9f4-h2wxz
  creationTimestamp: "2026-03-07T12:00:00Z"
  labels: {pod-template-hash: "5b8c7d9f4"}
  ownerReferences: [{kind: ReplicaSet, name: istio-pilot-5b8c7d9f4, controller: true}]
spec: {nodeName: node-1, containers: [{name: main, image: "istio/pilot:1.4.6"}]}
status: {phase: Running, conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-03-07T12:00:00Z"}]}
---
apiVersion: v1
kind: Pod
metadata:
  namespace: istio-system
  name: istiod-7f6c8b5d9-k4mnp
  uid: uid-istiod-7f6c8b5d9-k4mnp
  creationTimestamp: "2026-03-10T11:00:00Z"
  labels: {pod-template-hash: "7f6c8b5d9"}
  ownerReferences: [{kind: ReplicaSet, name: istiod-7f6c8b5d9, controller: true}]
spec: {nodeName: node-2, containers: [{name: main, image: "istio/pilot:1.5.0"}]}
status: {phase: Running, conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-03-10T11:00:00Z"}]}
