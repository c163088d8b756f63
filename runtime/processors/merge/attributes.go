package merge

import (
	"slices"

	"millrace.dev/millrace/runtime/component"
)

type attribute struct{ key, value string }

// commonAttributes returns those that every FlowFile has, with the same value.
// The ones that differ drop out early, which leaves few to look up in the rest.
func commonAttributes(files []*component.FlowFile) []attribute {
	var common []attribute
	for key, value := range files[0].Attributes.All() {
		common = append(common, attribute{key, value})
	}
	for _, f := range files[1:] {
		common = slices.DeleteFunc(common, func(a attribute) bool {
			value, ok := f.Attributes.Get(a.key)
			return !ok || value != a.value
		})
	}
	return common
}

// uniqueAttributes returns those on whose value no two FlowFiles disagree.
func uniqueAttributes(files []*component.FlowFile) []attribute {
	var all []attribute
	places, disputed := map[string]int{}, map[string]bool{}
	for _, f := range files {
		for key, value := range f.Attributes.All() {
			if i, seen := places[key]; !seen {
				places[key], all = len(all), append(all, attribute{key, value})
			} else if all[i].value != value {
				disputed[key] = true
			}
		}
	}
	return slices.DeleteFunc(all, func(a attribute) bool { return disputed[a.key] })
}
