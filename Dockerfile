FROM python:3.11-slim AS build

# For PDF files and the semantic method: --build-arg EXTRAS=pdf,semantic
ARG EXTRAS=""
COPY . /source
RUN python -m venv /opt/classificoogle \
    && /opt/classificoogle/bin/pip install --no-cache-dir \
        --constraint /source/constraints.txt "/source${EXTRAS:+[$EXTRAS]}"


FROM python:3.11-slim

# Docker gives a new volume the owner of the folder that it is mounted on.
RUN useradd --uid 10001 --user-group --create-home --home-dir /var/lib/classificoogle classificoogle
COPY --from=build /opt/classificoogle /opt/classificoogle

ENV PATH=/opt/classificoogle/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    CLASSIFICOOGLE_HOME=/var/lib/classificoogle
# By number, so that Kubernetes can check runAsNonRoot.
USER 10001:10001
WORKDIR /var/lib/classificoogle

EXPOSE 8000
ENTRYPOINT ["classificoogle"]
CMD ["serve", "--host", "0.0.0.0", "--port", "8000"]
