# Two targets: `worker`, the default, and `training`. docs/deploying.md has the commands.

# Any glibc Linux with Python 3.14 and pip.
ARG BASE_IMAGE=python:3.14-slim

FROM ${BASE_IMAGE} AS base
# A read-only container cannot save bytecode, and slim images ship none for the standard library.
RUN python3 -m venv --without-pip /opt/unshill/venv \
    && python3 -m compileall -q -x '/(test|site-packages)/' "$(python3 -c 'import os; print(os.path.dirname(os.__file__))')"
# USER is for torch, which would look the name up in /etc/passwd.
ENV PATH=/opt/unshill/venv/bin:$PATH HOME=/tmp USER=unshill UNSHILL_KERNELS=/opt/unshill/kernels
# Process 1 ignores a signal that it has no handler for. Python has one for SIGINT from its first moment.
STOPSIGNAL SIGINT
ENTRYPOINT ["unshill"]

# uv and our sources are only mounted into the later stages, so neither is in an image.
FROM base AS tools
RUN python3 -m venv /tools && /tools/bin/pip install --no-cache-dir uv==0.14.0
COPY pyproject.toml requirements.txt /tools/

FROM tools AS wheel
COPY . /source
RUN /tools/bin/uv build --no-cache --wheel --out-dir /wheel /source && cp /source/docker/precompile.py /wheel

FROM base AS training
# Empty takes PyPI's torch, which brings gigabytes of CUDA, where PyTorch's own index cannot be reached.
ARG TORCH_BACKEND=cpu
RUN --mount=from=tools,source=/tools,target=/tools \
    /tools/bin/uv pip install --no-cache --compile-bytecode ${TORCH_BACKEND:+--torch-backend=$TORCH_BACKEND} \
        -r /tools/pyproject.toml -c /tools/requirements.txt --extra aws --extra train
RUN --mount=from=tools,source=/tools,target=/tools --mount=from=wheel,source=/wheel,target=/wheel \
    /tools/bin/uv pip install --no-cache --compile-bytecode --no-deps /wheel/*.whl \
    && python /wheel/precompile.py /opt/unshill && find /tmp -mindepth 1 -delete
USER 10001:10001
CMD ["retrain"]

FROM base AS worker
RUN --mount=from=tools,source=/tools,target=/tools \
    /tools/bin/uv pip install --no-cache --compile-bytecode \
        -r /tools/pyproject.toml -c /tools/requirements.txt --extra aws
RUN --mount=from=tools,source=/tools,target=/tools --mount=from=wheel,source=/wheel,target=/wheel \
    /tools/bin/uv pip install --no-cache --compile-bytecode --no-deps /wheel/*.whl
# Running every kernel takes a model, and only the training image can make one.
COPY --from=training /opt/unshill/kernels /opt/unshill/kernels
COPY --from=training /opt/unshill/sample /opt/unshill/sample
USER 10001:10001
EXPOSE 9464
CMD ["run"]
