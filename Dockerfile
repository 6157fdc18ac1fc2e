FROM python:3.13-slim-trixie AS build
RUN pip install --no-cache-dir uv
WORKDIR /source
ENV UV_PROJECT_ENVIRONMENT=/opt/tiebreak UV_COMPILE_BYTECODE=1
COPY pyproject.toml uv.lock ./
RUN uv sync --locked --no-dev --all-extras --no-install-project
COPY . .
RUN uv sync --locked --no-dev --all-extras --no-editable

FROM python:3.13-slim-trixie
# LightGBM needs OpenMP, and `tiebreak backup` needs pg_dump.
RUN apt-get update \
    && apt-get install -y --no-install-recommends curl libgomp1 postgresql-client \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 1000 --create-home tiebreak \
    && install -d -o tiebreak -m 700 /data
COPY --from=build /opt/tiebreak /opt/tiebreak
ENV PATH=/opt/tiebreak/bin:$PATH TIEBREAK_DATA_DIR=/data HF_HOME=/data/huggingface PYTHONUNBUFFERED=1
USER tiebreak
WORKDIR /home/tiebreak
VOLUME /data
EXPOSE 8000
CMD ["tiebreak", "serve", "--host", "0.0.0.0"]
