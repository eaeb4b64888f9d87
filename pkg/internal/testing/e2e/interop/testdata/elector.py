"""Campaigns with the official Python client, and exits when it stops leading."""

import os
import sys

from kubernetes import config
from kubernetes.leaderelection import electionconfig, leaderelection
from kubernetes.leaderelection.resourcelock.configmaplock import ConfigMapLock

config.load_kube_config(os.environ["KUBECONFIG"])
lock = ConfigMapLock(sys.argv[1], os.environ["POD_NAMESPACE"], os.environ["POD_NAME"])
leaderelection.LeaderElection(
    electionconfig.Config(
        lock,
        lease_duration=15,
        renew_deadline=10,
        retry_period=2,
        onstarted_leading=lambda: os.write(1, b"STARTED LEADING\n"),
        onstopped_leading=lambda: os._exit(1),
    )
).run()
