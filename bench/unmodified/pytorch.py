"""PyTorch loops for `braid run` and `braid check`. Each prints its name, its median time in ms and a checksum,
and then waits for a line of input.

The argument is the device. On the CPU they are cut short, which only checks them.
A second argument, `training`, leaves all but the MLP out.
"""

import hashlib
import statistics
import sys
import time
from collections.abc import Callable

import torch
import torchvision
import transformers

DEVICE = sys.argv[1]
ON_GPU = DEVICE == "cuda"
WARM_UPS, RUNS = (2, 5) if ON_GPU else (0, 1)

Rows = dict[str, Callable[[], torch.Tensor]]


def checksum_of(result: torch.Tensor) -> str:
    return hashlib.sha1(result.detach().cpu().contiguous().numpy()).hexdigest()


def say_and_wait(line: str) -> None:
    print(line, flush=True)
    sys.stdin.readline()


def time_row(name: str, work: Callable[[], torch.Tensor]) -> None:
    seconds = []
    for _ in range(WARM_UPS + RUNS):
        start = time.perf_counter()
        result = work()
        if ON_GPU:
            torch.cuda.synchronize()
        seconds.append(time.perf_counter() - start)
    checksum = checksum_of(result)
    del result
    torch.cuda.empty_cache()
    say_and_wait(f"{name}\t{1e3 * statistics.median(seconds[WARM_UPS:])}\t{checksum}")


def element_wise() -> Rows:
    start = torch.rand(1024, device=DEVICE)

    def work() -> torch.Tensor:
        x = start
        for _ in range(1000):
            x = torch.sin(x * 1.5 + 0.25).abs()
        return x

    return {"4,000 element-wise operations": work}


def llama() -> Rows:
    config = transformers.LlamaConfig(
        vocab_size=4096, hidden_size=256, intermediate_size=704, num_hidden_layers=6, num_attention_heads=8
    )
    model = transformers.LlamaForCausalLM(config).to(DEVICE).eval()
    prompt = torch.randint(3, 4096, (1, 16), device=DEVICE)
    options = {"min_new_tokens": 32, "max_new_tokens": 32, "do_sample": False, "pad_token_id": 0}
    return {"a small Llama's generate": torch.inference_mode()(lambda: model.generate(prompt, **options))}


def resnet() -> Rows:
    model = torch.inference_mode()(torchvision.models.resnet50().to(DEVICE).eval().forward)
    images = torch.rand(128 if ON_GPU else 1, 3, 224, 224, device=DEVICE)
    return {
        "ResNet-50 on single images": lambda: torch.cat([model(image) for image in images[:10].split(1)]),
        "ResNet-50 on a batch of 128": lambda: model(images),
    }


def mlp() -> Rows:
    layers = [layer for _ in range(6) for layer in (torch.nn.Linear(256, 256), torch.nn.ReLU())]
    model = torch.nn.Sequential(*layers).to(DEVICE)
    optimiser = torch.optim.Adam(model.parameters())
    x, y = torch.rand(2, 64, 256, device=DEVICE)

    def work() -> torch.Tensor:
        for _ in range(20):
            optimiser.zero_grad()
            loss = torch.nn.functional.mse_loss(model(x), y)
            loss.backward()
            optimiser.step()
        return loss

    return {"training a small MLP": work}


def uploads() -> Rows:
    pageable = torch.arange(1 << 28, dtype=torch.int32)
    return {"tensor.cuda() of 1 GiB": pageable.cuda, "tensor.cuda() of 1 GiB, pinned": pageable.pin_memory().cuda}


def main() -> None:
    torch.manual_seed(0)
    is_training = sys.argv[2:] == ["training"]
    rows = mlp() if is_training else element_wise() | llama() | resnet() | mlp()
    # A first run loads its kernels, which all the processes can do at once.
    for work in rows.values():
        checksum_of(work())
    if ON_GPU and not is_training:
        rows |= uploads()
    say_and_wait("ready")
    for name, work in rows.items():
        time_row(name, work)


if __name__ == "__main__":
    main()
