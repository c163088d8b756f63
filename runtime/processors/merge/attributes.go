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
	for i, f := range files[1:] {
		// Siblings share most of what they have, and are alike in much of the rest.
		for key := range f.Attributes.Unlike(files[i].Attributes) {
			if at := slices.IndexFunc(common, func(a attribute) bool { return a.key == key }); at >= 0 {
				if value, ok := f.Attributes.Get(key); !ok || value != common[at].value {
					common = slices.Delete(common, at, at+1)
				}
			}
		}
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
