"""What transformers computes for the cases on standard input. Runs in a Python that has PyTorch."""

import json
import sys

import torch
import transformers

CLASSES = {
    "embedding": transformers.AutoModel,
    "sequence": transformers.AutoModelForSequenceClassification,
    "token": transformers.AutoModelForTokenClassification,
    "span": transformers.AutoModelForQuestionAnswering,
}


def outputs(name, task, window, cases):
    tokenizer, model = transformers.AutoTokenizer.from_pretrained(name), CLASSES[task].from_pretrained(name)
    for texts in cases:
        inputs = tokenizer(*texts, truncation=True, max_length=window, return_tensors="pt")
        result = model.float()(**inputs)
        if task == "embedding":
            values = result.last_hidden_state[0].mean(dim=0)
        elif task == "span":
            values = torch.stack([result.start_logits[0], result.end_logits[0]], dim=1)
        else:
            values = result.logits[0]
        yield {"ids": inputs["input_ids"][0].tolist(), "values": values.tolist()}


if __name__ == "__main__":
    torch.set_num_threads(1)
    with torch.inference_mode():
        json.dump([list(outputs(*job)) for job in json.load(sys.stdin)], sys.stdout)
