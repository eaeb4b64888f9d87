apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - namespace.yaml
  - rbac.yaml
  - deployment.yaml
images:
  - name: kubectl-leader
    # Put the image that you built here: see docs/exporter.md. This name never resolves.
    newName: registry.invalid/kubectl-leader
