package input

import "github.com/duly-scheduler/duly/internal/spec"

func (v tomlValue) recipient() (spec.Recipient, error) {
	if s, ok := v.raw.(string); ok {
		return spec.ParseRecipient(s)
	}
	return "", v.want("a command or a URL in quotes")
}

func (v tomlValue) noticeKinds() ([]spec.NoticeKind, error) {
	words, err := v.labels()
	if err != nil {
		return nil, err
	}
	var names []string
	for _, kind := range spec.AllNoticeKinds() {
		names = append(names, string(kind))
	}
	kinds := make([]spec.NoticeKind, len(words))
	for i, word := range words {
		if kinds[i], err = oneOf[spec.NoticeKind](names)(tomlValue{word}); err != nil {
			return nil, err
		}
	}
	return kinds, nil
}
