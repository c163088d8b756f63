package manifest

import (
	"strings"

	"millrace.dev/millrace/api/v1alpha1"
	"millrace.dev/millrace/runtime/component"
)

// python gathers a processor's code. Where some is missing it reports that, and
// returns code with neither files nor a path.
func (r *resolver) python(at place, from *v1alpha1.Python) *component.Python {
	code := &component.Python{Install: from.InstallDependencies}
	if from.Timeout != "" {
		var err error
		if code.Timeout, err = component.ParseDuration(from.Timeout); err != nil {
			r.report(at, component.Invalid, "python.timeout %q %v", from.Timeout, err)
		}
	}
	sources := 0
	for _, set := range []bool{from.Inline != "", from.ConfigMapKeyRef != nil, from.ConfigMapRef != nil, from.Path != ""} {
		if set {
			sources++
		}
	}
	switch {
	case sources != 1:
		r.report(at, component.Invalid, "python needs exactly one of inline, configMapKeyRef, configMapRef and path")
	case from.Inline != "":
		code.Files = map[string][]byte{"inline.py": []byte(from.Inline)}
	case from.ConfigMapKeyRef != nil:
		key := from.ConfigMapKeyRef.Key
		if data, ok := r.entry(at, Ref{v1alpha1.KindConfigMap, from.ConfigMapKeyRef.Name}, key); ok {
			code.Files = map[string][]byte{strings.TrimSuffix(key, ".py") + ".py": data}
		}
	case from.ConfigMapRef != nil:
		ref := Ref{v1alpha1.KindConfigMap, from.ConfigMapRef.Name}
		r.refs[ref] = true
		if code.Files = r.entries(ref); len(code.Files) == 0 {
			r.report(at, component.MissingValue, "needs %v, which was not found or is empty; create it with the package's files", ref)
		}
	default:
		code.Path = from.Path
	}
	return code
}
