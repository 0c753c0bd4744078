package main

import (
	"fmt"
	"strings"
	"testing/fstest"

	"github.com/ecsql/ecsql/loader"
	"github.com/ecsql/ecsql/store"
)

// These rows load and build a game, against one with a tenth of its data.
func gameDataRows() []row {
	const linear = 15
	return []row{
		{"game data: a chain of 10,000 templates", atMost(linear), tenfold(10_000, building(chainOfTemplates))},
		{"game data: a template with 10,000 parents", atMost(linear), tenfold(10_000, building(manyParents))},
		{"game data: a template with 10,000 children", atMost(linear), tenfold(10_000, building(manyChildren))},
		{"game data: a sheet of 10,000 rows", atMost(linear), tenfold(10_000, building(longSheet))},
	}
}

// gameFiles holds the text of each file by its name.
type gameFiles map[string]string

func building(game func(n int) gameFiles) func(*trial, int) (work, error) {
	return func(_ *trial, n int) (work, error) {
		folder := fstest.MapFS{"a.components": {Data: []byte(
			"- {name: unit, fields: [{name: cost, type: int, default: 0}, {name: leader, type: ref}]}")}}
		for name, text := range game(n) {
			folder[name] = &fstest.MapFile{Data: []byte(text)}
		}
		return func() error {
			g, err := loader.Load(folder)
			if err != nil {
				return err
			}
			return g.Build("", func(*store.World) error { return nil })
		}, nil
	}
}

func chainOfTemplates(n int) gameFiles {
	files := gameFiles{"t0.template": "components: [unit]"}
	for i := range n {
		files[fmt.Sprintf("t%d.template", i+1)] = fmt.Sprintf("parent: t%d\ncomponents: [unit: {cost: %[1]d}]", i)
	}
	return files
}

// numbered returns a line of the format for each number below n.
func numbered(format string, n int) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, format+"\n", i)
	}
	return text.String()
}

func longSheet(n int) gameFiles {
	return gameFiles{"a.templates.csv": "name,unit.cost\n" + numbered("t%d,%[1]d", n)}
}

func manyParents(n int) gameFiles {
	files := longSheet(n)
	files["all.template"] = "parent:\n" + numbered("- t%d", n)
	return files
}

func manyChildren(n int) gameFiles {
	return gameFiles{
		"recruit.template": "components: [unit]",
		"army.template":    "children:\n" + numbered("- {template: recruit, ref: unit.leader, components: [unit: {cost: %d}]}", n),
		"a.gameobjects":    "- template: army",
	}
}
