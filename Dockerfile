FROM python:3.13-slim

ENV PYTHONUNBUFFERED=1 \
    CENTROIDAL_STORE=/var/lib/centroidal \
    NUMBA_CACHE_DIR=/var/cache/centroidal

# The dependencies have a layer of their own, which a change to the source leaves alone.
WORKDIR /usr/src/centroidal
COPY requirements/run.txt requirements/
RUN pip install --no-cache-dir --no-deps --requirement requirements/run.txt
COPY . .
RUN pip install --no-cache-dir --no-deps --no-build-isolation .

# A new volume takes its owner from the folder that it covers.
RUN useradd --uid 10001 --user-group --create-home centroidal \
    && install --directory --owner centroidal --group centroidal --mode 700 "$CENTROIDAL_STORE" "$NUMBA_CACHE_DIR"
USER 10001:10001
WORKDIR /home/centroidal

# Compiled now, the kernels load at once on this kind of processor. On another kind, a container compiles its own.
RUN python -c "from worker.warmup import warm_up; warm_up(None)"

EXPOSE 8000
ENTRYPOINT ["centroidal"]
CMD ["serve", "--host", "0.0.0.0", "--workers", "0"]
