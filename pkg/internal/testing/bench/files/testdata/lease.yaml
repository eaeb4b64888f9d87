apiVersion: coordination.k8s.io/v1
kind: Lease
metadata:
  creationTimestamp: "2026-03-01T09:00:00Z"
  name: app-APPNO-lock
  namespace: team-NSNO
  resourceVersion: "918273645"
  uid: 6f1d2c3b-4a59-4687-9a0b-1c2d3e4APPNO
spec:
  acquireTime: "2026-03-09T09:00:12.120394Z"
  holderIdentity: app-APPNO-6c9d7f8b54-x2k7b_22bc11ec-a3f6-446c-943a-2d78489d5301
  leaseDurationSeconds: 15
  leaseTransitions: 4
  renewTime: "2026-03-10T12:00:00.481516Z"
