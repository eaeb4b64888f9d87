"""Uses the official Python client as its example does: the worker outlives the lock."""

import os
import sys
import time

from kubernetes import config
from kubernetes.leaderelection import electionconfig, leaderelection
from kubernetes.leaderelection.resourcelock.configmaplock import ConfigMapLock


def work():
    os.write(1, b"STARTED LEADING\n")
    while True:
        time.sleep(1)


config.load_kube_config(os.environ["KUBECONFIG"])
lock = ConfigMapLock(sys.argv[1], os.environ["POD_NAMESPACE"], os.environ["POD_NAME"])
leaderelection.LeaderElection(
    electionconfig.Config(
        lock,
        lease_duration=15,
        renew_deadline=10,
        retry_period=2,
        onstarted_leading=work,
        onstopped_leading=None,
    )
).run()
