/*
Copyright 2026.

Licensed under the Apache License, Version 2.0 (the "License");
you may not use this file except in compliance with the License.
You may obtain a copy of the License at

    http://www.apache.org/licenses/LICENSE-2.0

Unless required by applicable law or agreed to in writing, software
distributed under the License is distributed on an "AS IS" BASIS,
WITHOUT WARRANTIES OR CONDITIONS OF ANY KIND, either express or implied.
See the License for the specific language governing permissions and
limitations under the License.
*/

package v1

import (
	"context"

	ctrl "sigs.k8s.io/controller-runtime"
	logf "sigs.k8s.io/controller-runtime/pkg/log"

	shopv1 "github.com/kubectl-leader/kubectl-leader/pkg/elect/example-operator/testdata/scaffold/api/v1"
)

// nolint:unused
// log is for logging in this package.
var cartlog = logf.Log.WithName("cart-resource")

// SetupCartWebhookWithManager registers the webhook for Cart in the manager.
func SetupCartWebhookWithManager(mgr ctrl.Manager) error {
	return ctrl.NewWebhookManagedBy(mgr, &shopv1.Cart{}).
		WithDefaulter(&CartCustomDefaulter{}).
		Complete()
}

// TODO(user): EDIT THIS FILE!  THIS IS SCAFFOLDING FOR YOU TO OWN!

// +kubebuilder:webhook:path=/mutate-shop-example-com-v1-cart,mutating=true,failurePolicy=fail,sideEffects=None,groups=shop.example.com,resources=carts,verbs=create;update,versions=v1,name=mcart-v1.kb.io,admissionReviewVersions=v1

// CartCustomDefaulter struct is responsible for setting default values on the custom resource of the
// Kind Cart when those are created or updated.
//
// NOTE: The +kubebuilder:object:generate=false marker prevents controller-gen from generating DeepCopy methods,
// as it is used only for temporary operations and does not need to be deeply copied.
type CartCustomDefaulter struct {
	// TODO(user): Add more fields as needed for defaulting
}

// Default implements webhook.CustomDefaulter so a webhook will be registered for the Kind Cart.
func (d *CartCustomDefaulter) Default(_ context.Context, obj *shopv1.Cart) error {
	cartlog.Info("Defaulting for Cart", "name", obj.GetName())

	// TODO(user): fill in your defaulting logic.

	return nil
}
