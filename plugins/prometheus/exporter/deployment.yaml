apiVersion: apps/v1
kind: Deployment
metadata:
  name: leader-exporter
  namespace: leader-exporter
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: leader-exporter
  template:
    metadata:
      labels:
        app.kubernetes.io/name: leader-exporter
    spec:
      serviceAccountName: leader-exporter
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: exporter
          # kustomization.yaml names the image.
          image: kubectl-leader
          args: [exporter, --all-namespaces, "--listen=:9877"]
          ports:
            - name: metrics
              containerPort: 9877
          # /healthz fails while the exporter cannot see, which a restart would not mend.
          readinessProbe:
            httpGet:
              path: /healthz
              port: metrics
          livenessProbe:
            tcpSocket:
              port: metrics
          resources:
            requests:
              cpu: 20m
              memory: 64Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
