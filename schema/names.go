package schema

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/ecsql/ecsql/internal/ident"
	"github.com/ecsql/ecsql/internal/suggest"
)

const maxName = 200 // bytes, so that a template's name fits a file's

// find returns the position of the item with the given name, or -1 and a hint at the nearest.
func find[T any](items []T, name string, nameOf func(*T) string) (int, string) {
	for i := range items {
		if nameOf(&items[i]) == name {
			return i, ""
		}
	}
	names := make([]string, len(items))
	folded := ident.Fold(name)
	for i := range items {
		names[i] = nameOf(&items[i])
		if ident.Fold(names[i]) == folded {
			return i, ""
		}
	}
	return -1, suggest.Hint(name, names)
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

func nameRune(r rune) bool {
	return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r)
}

func checkName(name string) error {
	first, _ := utf8.DecodeRuneInString(strings.TrimLeft(name, "_"))
	switch {
	case name == "":
		return errors.New("it is empty")
	case len(name) > maxName:
		return fmt.Errorf("it is over %d bytes long", maxName)
	case strings.ContainsFunc(name, func(r rune) bool { return !nameRune(r) }):
		return errors.New("use only letters, digits and underscores")
	case !unicode.IsLetter(first):
		return errors.New("start it with a letter")
	}
	return nil
}

func checkComponentName(name string) error {
	lower := strings.ToLower(name)
	for _, prefix := range []string{"ecs_", "sqlite_", "pragma_"} {
		if strings.HasPrefix(lower, prefix) {
			return fmt.Errorf("names that start with %q are reserved", prefix)
		}
	}
	if slices.Contains([]string{"entity", "near", "nearest", "none"}, lower) {
		return errors.New("it is reserved")
	}
	return checkName(name)
}

// A template's name is also the name of its file, on any system.
func checkTemplateName(name string) error {
	switch {
	case name == "" || len(name) > maxName:
		return checkName(name)
	case strings.EqualFold(name, "none"):
		return errors.New("it is reserved")
	case strings.ContainsFunc(name, func(r rune) bool { return !nameRune(r) && !strings.ContainsRune("-. ", r) }):
		return errors.New("use only letters, digits, underscores, hyphens, dots and spaces")
	case strings.Trim(name, ". ") != name:
		return errors.New("it cannot start or end with a dot or a space")
	}
	return nil
}

// snakeCase turns MaxHP into max_hp, HPBar into hp_bar and TargetIDs into target_ids.
func snakeCase(name string) string {
	var out []rune
	runes := []rune(name)
	for i, r := range runes {
		startsWord := i+1 < len(runes) && unicode.IsLower(runes[i+1]) && string(runes[i+1:]) != "s"
		if i > 0 && unicode.IsUpper(r) && runes[i-1] != '_' && (!unicode.IsUpper(runes[i-1]) || startsWord) {
			out = append(out, '_')
		}
		out = append(out, unicode.ToLower(r))
	}
	return string(out)
}
