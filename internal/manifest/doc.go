// Package manifest leads from Kubernetes objects to a compiled flow.
//
// [Resolve] follows a FlowDefinition's references through a [Getter] and gives
// the [flow.Spec] that the compiler takes. The operator's Getter reads the API
// server, and the command line's reads files, which [Load] decodes as strictly
// as the API server would. So the two cannot disagree about a flow.
//
// What a user has to fix is a problem, and never stops the search for more. An
// error is returned only for what may pass by itself, such as a failed request.
package manifest
