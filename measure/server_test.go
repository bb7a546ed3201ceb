package measure

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"testing"
)

func TestAProcessThatEndsInPlaceOfAnAnswerIsAFault(t *testing.T) {
	var sent bytes.Buffer
	if err := (link{out: &sent}).send("end", "0 0", "", "", "0"); err != nil {
		t.Fatal(err)
	}
	answer, err := link{bufio.NewReader(&sent), io.Discard}.ask("census")
	if _, isFault := errors.AsType[probeFault](err); !isFault {
		t.Errorf("the answer is %q, and the error %v", answer, err)
	}
}
