package schema

import "slices"

// normalizeGroups checks the fields that are unique or indexed together. A group of one becomes a setting of its field.
func (c *Component) normalizeGroups() []*Error {
	faults := slices.Concat(c.spellGroups("unique", c.Unique), c.spellGroups("indexes", c.Indexes))
	for i := range c.Fields {
		f := &c.Fields[i]
		f.Unique = f.Unique || hasGroup(c.Unique, []string{f.Name})
		f.Index = f.Index || hasGroup(c.Indexes, []string{f.Name})
	}
	c.Unique = sortGroups(c.Unique)
	c.Indexes = slices.DeleteFunc(sortGroups(c.Indexes), func(group []string) bool {
		return hasGroup(c.Unique, group) // That has an index already.
	})
	return faults
}

// spellGroups gives each field its declared name.
func (c *Component) spellGroups(key string, groups [][]string) (faults []*Error) {
	for _, group := range groups {
		for i, name := range group {
			f, err := c.Field(name)
			if err != nil {
				faults = append(faults, c.errorf("", key, "%w", err))
				continue
			}
			group[i] = f.Name
			if f.Type == TypeGo || f.Type == TypeList || slices.Contains(group[:i], f.Name) {
				faults = append(faults, c.errorf("", key, "%s: %s cannot list %s here", c.Name, key, name))
			}
		}
	}
	return faults
}

// sortGroups returns the distinct groups of several fields, in order.
func sortGroups(groups [][]string) [][]string {
	groups = slices.DeleteFunc(groups, func(group []string) bool { return len(group) < 2 })
	slices.SortFunc(groups, slices.Compare)
	return slices.CompactFunc(groups, slices.Equal)
}

func hasGroup(groups [][]string, group []string) bool {
	return slices.ContainsFunc(groups, func(other []string) bool { return slices.Equal(other, group) })
}
