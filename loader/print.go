package loader

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ecsql/ecsql/internal/residence"
	"github.com/ecsql/ecsql/internal/shape"
	"github.com/ecsql/ecsql/loader/internal/yamltext"
	"github.com/ecsql/ecsql/schema"
)

// optional appends "key: text" unless there is no text.
func optional(settings []string, key, text string, inBraces bool) []string {
	if text == "" {
		return settings
	}
	return append(settings, key+": "+yamltext.Quote(text, inBraces))
}

func optionalGroups(settings []string, key string, groups [][]string) []string {
	if len(groups) == 0 {
		return settings
	}
	lists := make([]string, len(groups))
	for i, group := range groups {
		lists[i] = yamltext.QuoteList(group)
	}
	return append(settings, key+": ["+strings.Join(lists, ", ")+"]")
}

func flagText(set bool) string {
	if set {
		return "true"
	}
	return ""
}

// boundText keeps a field that is called none from reading as no bound. Underscores do not count in a name.
func boundText(bound string) string {
	if strings.EqualFold(bound, "none") {
		return "_" + bound
	}
	return bound
}

// valueText returns a value as YAML.
func valueText(f schema.Field, value any, inBraces bool) string {
	switch {
	case f.Type == schema.TypeList:
		item := f.Item()
		var texts []string
		for _, value := range f.Items(value) {
			texts = append(texts, valueText(item, value, true))
		}
		return "[" + strings.Join(texts, ", ") + "]"
	case shape.IsVector(f) && inBraces:
		return "[" + strings.Trim(f.Format(value), "()") + "]"
	}
	return yamltext.Quote(f.Format(value), inBraces)
}

// fieldLine returns a field's declaration.
func fieldLine(f schema.Field) string {
	settings := []string{"name: " + yamltext.Quote(f.Name, true), "type: " + string(f.Type)}
	settings = optional(settings, "of", string(f.Of), true)
	if len(f.Values) > 0 {
		settings = append(settings, "values: "+yamltext.QuoteList(f.Values))
	}
	var added [][]string
	for _, value := range f.Values {
		if mod := f.ModValues[value]; mod != "" {
			added = append(added, []string{value, mod})
		}
	}
	settings = optionalGroups(settings, "mod_values", added)
	if f.Default != nil {
		settings = append(settings, "default: "+valueText(f, f.Default, true))
	}
	for _, s := range [][2]string{
		{"min", boundText(f.Min)}, {"max", boundText(f.Max)}, {"clamp", flagText(f.Clamp)},
		{"index", flagText(f.Index)}, {"unique", flagText(f.Unique)},
		{"on_delete", string(f.OnDelete)}, {"description", f.Description},
	} {
		settings = optional(settings, s[0], s[1], true)
	}
	return "{" + strings.Join(settings, ", ") + "}"
}

func printComponent(out *bytes.Buffer, k *kind) {
	var settings []string
	for _, s := range [][2]string{
		{"name", k.Name}, {"description", k.Description}, {"class", k.Class}, {"storage", string(k.Storage)},
		{"multiple", flagText(k.Multiple)}, {"singleton", flagText(k.Singleton)}, {"mod", k.Mod}, {"in_go", flagText(k.InGo)},
	} {
		settings = optional(settings, s[0], s[1], false)
	}
	if len(k.Required) > 0 {
		settings = append(settings, "required: "+yamltext.QuoteList(k.Required))
	}
	settings = optionalGroups(settings, "unique", k.Unique)
	settings = optionalGroups(settings, "indexes", k.Indexes)
	fmt.Fprintf(out, "\n- %s\n  fields:", strings.Join(settings, "\n  "))
	if len(k.Fields) == 0 {
		out.WriteString(" []")
	}
	for _, f := range k.Fields {
		out.WriteString("\n    - " + fieldLine(f))
	}
	out.WriteString("\n")
}

// unset stands in a row for a field that a template leaves to its entities.
type unset struct{}

// A printedPart is one entry under "components". Its rows have nil for each field that goes unsaid.
type printedPart struct {
	kind        *kind
	drop, unset bool
	rows        [][]any
}

func printParts(out *bytes.Buffer, indent string, parts []printedPart) {
	if len(parts) > 0 {
		out.WriteString(indent + "components:\n")
	}
	for _, p := range parts {
		out.WriteString(indent + "  - " + yamltext.Quote(p.kind.Name, false))
		switch {
		case p.drop:
			out.WriteString(": none\n")
		case p.unset:
			out.WriteString(": " + yamltext.UnsetTag + "\n")
		case len(p.rows) == 0 || !p.kind.Multiple && isBlank(p.rows[0]):
			out.WriteString("\n")
		case p.kind.Name == "position":
			out.WriteString(": " + p.kind.Fields[0].Format(p.rows[0][0]) + "\n")
		case !p.kind.Multiple:
			out.WriteString(":\n")
			printRow(out, indent+"      ", indent+"      ", p.kind, p.rows[0])
		default:
			out.WriteString(":\n")
			for _, row := range p.rows {
				printRow(out, indent+"      - ", indent+"        ", p.kind, row)
			}
		}
	}
}

func isBlank(row []any) bool { return !slices.ContainsFunc(row, func(v any) bool { return v != nil }) }

func printRow(out *bytes.Buffer, first, further string, k *kind, row []any) {
	if isBlank(row) {
		out.WriteString(first + "{}\n")
	}
	for i, value := range row {
		if value == nil {
			continue
		}
		text := yamltext.UnsetTag
		if value != (unset{}) {
			text = valueText(k.Fields[i], value, false)
		}
		out.WriteString(first + yamltext.Quote(k.Fields[i].Name, false) + ": " + text + "\n")
		first = further
	}
}

func printObject(out *bytes.Buffer, h schema.Handle, recipe *recipe, where residence.Kind, parts []printedPart) {
	fmt.Fprintf(out, "\n- handle: %d\n", h)
	if recipe.name != "" {
		out.WriteString("  template: " + yamltext.Quote(recipe.name, false) + "\n")
	}
	switch where {
	case residence.UnloadedAlone:
		out.WriteString("  unloaded: true\n")
	case residence.UnloadedAlong:
		out.WriteString("  unloaded: " + unloadedAlong + "\n")
	}
	if recipe.hasChildren { // Those that it still has are objects of their own.
		out.WriteString("  children: none\n")
	}
	printParts(out, "  ", parts)
}

func (c *catalog) printTemplate(out *bytes.Buffer, t schema.Template) {
	settings := optional(nil, "name", t.Name, false)
	settings = optional(settings, "description", t.Description, false)
	settings = optional(settings, "parent", t.Parent, false)
	if len(t.Parents) > 0 {
		settings = append(settings, "parent: "+yamltext.QuoteList(t.Parents))
	}
	settings = optional(settings, "abstract", flagText(t.Abstract), false)
	out.WriteString(strings.Join(settings, "\n") + "\n")
	printParts(out, "", c.templateParts(t.Parts, t.AllParents()))
	switch {
	case len(t.Children) > 0:
		out.WriteString("children:\n")
	case t.Children != nil:
		out.WriteString("children: none\n")
	}
	for _, declared := range t.Children {
		out.WriteString("  - template: " + yamltext.Quote(cmp.Or(declared.Template, "none"), false) + "\n")
		if declared.Ref != "" {
			out.WriteString("    ref: " + yamltext.Quote(declared.Ref, false) + "\n")
		}
		printParts(out, "    ", c.templateParts(declared.Parts, child{template: declared.Template}.parents()))
	}
}

func (c *catalog) templateParts(declared []schema.Part, parents []string) (parts []printedPart) {
	for _, p := range declared {
		k := c.kind(p.Component)
		_, inherited := c.inherited(k, parents)
		printed := printedPart{kind: k, drop: p.Drop}
		if k.Multiple && len(p.Instances) == 0 {
			printed.unset = !inherited && slices.Contains(k.defaults, nil)
		} else {
			for _, values := range p.Rows() {
				printed.rows = append(printed.rows, k.templateRow(values, k.Multiple || !inherited))
			}
		}
		parts = append(parts, printed)
	}
	return parts
}

// templateRow lists what a template gives. Where it adds the row, the fields that lack a value are marked.
func (k *kind) templateRow(values schema.Values, adds bool) []any {
	row := make([]any, len(k.Fields))
	for i, f := range k.Fields {
		row[i] = values[f.Name]
		if row[i] == nil && adds && k.defaults[i] == nil {
			row[i] = unset{}
		}
	}
	return row
}
