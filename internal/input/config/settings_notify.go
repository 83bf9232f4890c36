package config

import (
	"github.com/duly-scheduler/duly/internal/input/tomlfile"
	"github.com/duly-scheduler/duly/internal/spec"
)

func readRecipient(v tomlfile.Value) (spec.Recipient, error) {
	if s, ok := v.Raw.(string); ok {
		return spec.ParseRecipient(s)
	}
	return "", v.Want("a command or a URL in quotes")
}

func readNoticeKinds(v tomlfile.Value) ([]spec.NoticeKind, error) {
	words, err := v.Labels()
	if err != nil {
		return nil, err
	}
	var names []string
	for _, kind := range spec.AllNoticeKinds() {
		names = append(names, string(kind))
	}
	kinds := make([]spec.NoticeKind, len(words))
	for i, word := range words {
		if kinds[i], err = tomlfile.OneOf[spec.NoticeKind](names)(tomlfile.Value{Raw: word}); err != nil {
			return nil, err
		}
	}
	return kinds, nil
}
